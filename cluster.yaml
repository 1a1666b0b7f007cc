# A Ray cluster of Linux machines that you reach by SSH. Fill in the four marked fields; then, in this folder:
#   ray up cluster.yaml
#   python -m study.run ...
# Each machine needs rsync, and the same Python (3.11, or 3.12, ...) with venv.
# docs/cluster.md says which ports must stay private.
cluster_name: protostudy
auth_mode: token

provider:
  type: local
  head_ip: HEAD_ADDRESS  # fill in
  worker_ips: [WORKER_ADDRESS]  # fill in

auth:
  ssh_user: USER  # fill in
  ssh_private_key: ~/.ssh/KEY  # fill in. Ray copies it to the head, so make a key for this cluster alone

file_mounts:
  ~/protostudy/analysis: analysis
  ~/protostudy/dashboards: dashboards
  ~/protostudy/study: study
  ~/protostudy/trainables: trainables
  ~/protostudy/pyproject.toml: pyproject.toml
  ~/protostudy/constraints.txt: constraints.txt
  ~/protostudy/README.md: README.md
rsync_exclude: [__pycache__]

# For GPUs, the torch that this installs needs NVIDIA's driver 580 or later; docs/gpus.md has the way for an older one.
setup_commands:
  - test -x ~/.protostudy/bin/pip || python3 -m venv ~/.protostudy
  - ~/.protostudy/bin/pip install --quiet --constraint ~/protostudy/constraints.txt ~/protostudy
  # `ray down` runs a bare `ray stop`.
  - grep -qs protostudy/bin ~/.bashrc || echo 'export PATH="$HOME/.protostudy/bin:$PATH"' >> ~/.bashrc

head_start_ray_commands:
  - ray stop
  # Ray's newer autoscaler starts no worker on machines that are listed by address.
  - RAY_enable_autoscaler_v2=0 ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  # Without this setting, a worker joins only if its Python has the same patch version as the head's.
  - RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL=minor ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
