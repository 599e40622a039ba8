# Shared by the scripts beside it, which source it from the checkout's root.

# Maven fetches Spark, Hadoop and the rest. These programs come from the system.
install_programs() {
  local -A packages=([javac]=openjdk-17-jdk-headless [mvn]=maven [ps]=procps [ss]=iproute2 [script]=bsdutils [chromium]=chromium)
  local program missing=()
  for program in "${!packages[@]}"; do
    command -v "$program" >/dev/null || missing+=("${packages[$program]}")
  done
  # The tests start throwaway servers of their own from these.
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || command -v initdb >/dev/null || missing+=(postgresql)
  [[ -x /usr/sbin/pgbouncer ]] || command -v pgbouncer >/dev/null || missing+=(pgbouncer)
  if ((${#missing[@]})); then
    if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
      echo "The tests need these packages (Debian's names): ${missing[*]}" >&2
      exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "${missing[@]}"
  fi
}

# Installing Debian's package would also start a server on every address, so it is only unpacked.
install_promtool() {
  PATH=$PATH:$PWD/.tools/usr/bin
  ! command -v promtool >/dev/null || return 0
  if ! command -v apt-get >/dev/null; then
    echo "The tests need Prometheus's promtool on the PATH." >&2
    exit 1
  fi
  ((EUID != 0)) || apt-get update -qq
  local package=prometheus
  ! apt-cache show promtool &>/dev/null || package=promtool
  mkdir -p .tools
  (cd .tools && apt-get download -qq "$package" && dpkg-deb --extract "$package"_*.deb . && rm "$package"_*.deb)
}

build_trials() {
  install_programs
  mvn -B -q --no-transfer-progress -Ptrials -DskipTests package
}

# Runs a main class of the tests module, with an empty directory and the other arguments.
run_trial() {
  local directory status=0 log=$PWD/tests/target/${1##*.}.log
  directory=$(mktemp -d)
  (cd tests && ${trial_prefix[@]+"${trial_prefix[@]}"} java -XX:+UseSerialGC "${trial_flags[@]:--XX:TieredStopAtLevel=1}" \
    -cp "target/test-classes:$(<target/class-path)" "$1" "$directory" "${@:2}" >"$log") || status=$?
  chmod -R u+w "$directory"
  rm -rf "$directory"
  echo "The servers' output is in $log"
  return $status
}
