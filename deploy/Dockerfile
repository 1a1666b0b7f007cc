# An image for the nodes of a Ray cluster. It has never been built; docs/cluster.md says what was checked.
# At the top of the checkout:
#   docker build --file deploy/Dockerfile --tag protostudy .
FROM python:3.11-slim

# KubeRay's probes call wget.
RUN apt-get update && apt-get install --yes --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/protostudy
COPY pyproject.toml constraints.txt README.md ./
COPY analysis analysis
COPY dashboards dashboards
COPY study study
COPY trainables trainables
# KubeRay submits jobs through Ray's dashboard, which is in `ray[default]`.
RUN pip install --no-cache-dir --constraint constraints.txt '.[encoders]' 'ray[default]'

RUN useradd --create-home --uid 1000 researcher
USER 1000
WORKDIR /home/researcher
ENV RAY_USAGE_STATS_ENABLED=0
# This compiles the kernels, so that no new node has to.
ENV PROTOSTUDY_KERNELS=/home/researcher/.cache/protostudy/kernels
RUN python -m study.run --data wine --preset quick --out warm-up && rm -r warm-up
