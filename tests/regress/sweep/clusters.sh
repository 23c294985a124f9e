# A sweep follows its jobs to whichever cluster took them. Scripts stand in for sbatch and squeue,
# and read the variables that Slurm's manual gives each.
. "$(dirname "$0")/../helpers/common.sh"
. "$SOURCE_DIR/tests/regress/helpers/sweep.sh"
unset "${!SLURM@}" "${!SBATCH@}" "${!SQUEUE@}"
mkdir bin queues
export PATH=$PWD/bin:$PATH QUEUES=$PWD/queues

cat >bin/sbatch <<'END'
#!/bin/bash
[ -z "$REFUSAL" ] || { echo "sbatch: error: $REFUSAL" && exit 1; }
[ -z "${SBATCH_WAIT+set}" ] || exit 1
[ -z "$SBATCH_DEBUG" ] || seq -f 'sbatch: option %g' 500
offered=${SLURM_CLUSTERS:-$SBATCH_CLUSTERS}
cluster=${offered##*,}
echo "${@: -1}" >"$QUEUES/$SLURM_CONF-${cluster:-home}"
[ -z "$LOST_ANSWER" ] || { echo "sbatch: error: Batch job submission failed: $LOST_ANSWER" && exit 1; }
echo "Submitted batch job 7${cluster:+ on cluster $cluster}"
END
# The job runs just after it has first been seen in the queue.
cat >bin/squeue <<'END'
#!/bin/bash
[ -z "$UNREACHABLE" ] || { echo "slurm_load_jobs error: Unable to contact slurm controller" && exit 1; }
[ -z "${!SQUEUE_*}" ] || exit 0
clusters=${SLURM_CLUSTERS:-home}
while [ $# -gt 0 ]; do
    [ "$1" != --clusters ] || clusters=$2
    shift
done
for cluster in ${clusters//,/ }; do
    job=$QUEUES/$SLURM_CONF-$cluster
    [ -e "$job" ] || continue
    echo queued:7
    SLURM_ARRAY_TASK_ID=0 sh "$(cat "$job")"
    rm "$job"
done
END
chmod +x bin/*

walk 1 >t.trace
point=(--slurm --trace t.trace --mode functional)
folder() { [ -e pmusim.db-points/points.sh ] && echo kept || echo emptied; }

for variables in SBATCH_CLUSTERS=far SLURM_CLUSTERS=far "SBATCH_CLUSTERS=near,far SBATCH_DEBUG=1" \
    "SBATCH_CLUSTERS=near SLURM_CLUSTERS=far" "SQUEUE_NAMES=x SQUEUE_FORMAT2=x SBATCH_WAIT=1"; do
    (export $variables && sweep "${point[@]}" --name "$variables")
    expect_counts "$variables" 1 0 0
done

expect "a queue that cannot be seen" \
    "$(SLURM_CONF=site SBATCH_CLUSTERS=near,far UNREACHABLE=1 sweep_status "${point[@]}") $(folder)" "3 kept"
expect_told "--clusters far ends them"
SLURM_CLUSTERS=near sweep "${point[@]}"
expect_counts "a later call with other variables collects the job" 0 1 0

for answer in "Socket timed out on send/recv operation" "Zero Bytes were transmitted or received"; do
    expect "$answer" \
        "$(SBATCH_CLUSTERS=near,far LOST_ANSWER=$answer sweep_status "${point[@]}" --name "$answer") $(folder)" "3 kept"
    sweep "${point[@]}" --name "$answer"
    expect_counts "and its job is collected" 0 1 0
done
expect "a plain refusal" \
    "$(REFUSAL='Batch job submission failed: Invalid partition' sweep_status "${point[@]}" --seed 2) $(folder)" "3 emptied"
expect "a cluster that does not exist" \
    "$(REFUSAL='No cluster known' UNREACHABLE=1 sweep_status "${point[@]}" --seed 2) $(folder)" "3 emptied"

cc -shared -fPIC -I"$SOURCE_DIR/sim/include" -o rrip.so "$SOURCE_DIR/examples/rrip.c"
sweep "${point[@]}" --plugin rrip.so --vary l2.replacement=srrip --vary l2.srrip.bits=3
expect "a job has its plug-in" "$(sql 'SELECT policy, "l2.srrip.bits" FROM sweep JOIN plugins USING (run)')" "srrip|3"
