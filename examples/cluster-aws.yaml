# A CPU head on AWS, and up to four spot GPU workers that start when a study needs them. This file passes Ray's schema
# but has not been run. Fill in the image: an Ubuntu with Python 3.11 or later and NVIDIA's driver, 580 or later
# (docs/gpus.md has the way for an older one). Then, at the top of the checkout, with boto3 installed and your AWS credentials set:
#   ray up examples/cluster-aws.yaml
#   python -m study.run --address examples/cluster-aws.yaml ...
cluster_name: protostudy
auth_mode: token
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: eu-central-1
  cache_stopped_nodes: false  # a stopped node would keep its disk, with your data

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # it drives and stores, and trains nothing
    node_config:
      InstanceType: m6i.xlarge
      ImageId: &image IMAGE_ID  # fill in
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, Encrypted: true}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 4, GPU: 1}
    node_config:
      InstanceType: g5.xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}

file_mounts:
  ~/protostudy/analysis: analysis
  ~/protostudy/dashboards: dashboards
  ~/protostudy/study: study
  ~/protostudy/trainables: trainables
  ~/protostudy/pyproject.toml: pyproject.toml
  ~/protostudy/constraints.txt: constraints.txt
  ~/protostudy/README.md: README.md
rsync_exclude: [__pycache__]

setup_commands:
  - sudo apt-get update && sudo apt-get -o DPkg::Lock::Timeout=600 install -y python3-venv
  - test -x ~/.protostudy/bin/pip || python3 -m venv ~/.protostudy
  - ~/.protostudy/bin/pip install --quiet --constraint ~/protostudy/constraints.txt ~/protostudy
  # `ray down` runs a bare `ray stop`.
  - grep -qs protostudy/bin ~/.bashrc || echo 'export PATH="$HOME/.protostudy/bin:$PATH"' >> ~/.bashrc
head_setup_commands:
  - ~/.protostudy/bin/pip install --quiet boto3

head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  # Without this setting, a worker joins only if its Python has the same patch version as the head's.
  - RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL=minor ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
