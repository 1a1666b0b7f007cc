#!/usr/bin/env bash
# A study on several nodes of a Slurm cluster. It has not run under a real Slurm; docs/cluster.md says what was checked.
# In an environment with protostudy that every node can read, give it the flags of `python -m study.run`:
#   sbatch deploy/study.sbatch --data patients.csv --target diagnosis --trials 500 --out runs/a
# If the time runs out, the same command goes on from the study's folder.
#SBATCH --job-name=protostudy
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=4:00:00
set -euo pipefail

# Others share the network, so only who has this job's token may use its Ray.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0

port=$((20000 + SLURM_JOB_ID % 10000))  # two jobs may share a node
address="$SLURMD_NODENAME:$port"
# Left alone, Ray would count all of a node's CPUs, and not those of this job.
node=(--num-cpus "$SLURM_CPUS_PER_TASK" --disable-usage-stats)

# Slurm ends Ray with the job.
ray start --head --port "$port" --include-dashboard false "${node[@]}"
others=$((SLURM_JOB_NUM_NODES - 1))
if ((others > 0)); then
  srun --nodes "$others" --ntasks "$others" --exclude "$SLURMD_NODENAME" \
    ray start --address "$address" --block "${node[@]}" &
fi

# The study begins on the head, and uses the other nodes as they join.
python -m study.run --address "$address" "$@"
