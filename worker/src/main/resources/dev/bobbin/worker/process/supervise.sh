# Usage: supervise.sh MARK RECORD DOOR... -- COMMAND...
# Runs a container's command and outlives the worker. RECORD gets this process's id on its first
# line and the exit code on its second. The command joins a cgroup through each DOOR.
mark=$1 record=$2
shift 2

# Linux ignores the limit on file locks, but every descendant inherits it and /proc shows it.
ulimit -x "$mark" || exit

# Creating the record is the claim: a container runs once, even if two workers start it.
set -o noclobber
echo $$ >"$record" || exit
exec 3>&2 2>/dev/null

# This process stays outside the cgroup, where no memory kill can take it.
(
  exec 2>&3 3>&-
  while [[ $1 != -- ]]; do
    echo 0 >|"$1" || exit
    shift
  done
  exec setsid "${@:2}"
)
code=$?
# Appending to the block that is already there works on a full disk too.
echo $code >>"$record"

# The worker removes what the container left running, unless it has gone.
read -r _ _ _ parent _ </proc/$$/stat
if [[ $parent != "$PPID" ]]; then
  ulimit -x 0
  for _ in {1..20}; do
    left=$(grep -ls "^Max file locks .* $mark " /proc/[0-9]*/limits)
    [[ $left ]] || break
    kill -KILL ${left//[^0-9]/ }
  done
fi
exit $code
