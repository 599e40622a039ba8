# Shared by the scripts beside it, which source it from the checkout's root.

# Maven fetches Spark, Hadoop and the rest. These programs come from the system.
install_programs() {
  local -A packages=([javac]=openjdk-17-jdk-headless [mvn]=maven [ps]=procps [ss]=iproute2 [script]=bsdutils [chromium]=chromium
    [skopeo]=skopeo [umoci]=umoci [perl]=perl)
  local program missing=()
  for program in "${!packages[@]}"; do
    command -v "$program" >/dev/null || missing+=("${packages[$program]}")
  done
  # The tests start throwaway servers of their own from these.
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || command -v initdb >/dev/null || missing+=(postgresql)
  [[ -x /usr/sbin/runc ]] || command -v runc >/dev/null || missing+=(runc)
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

# Takes a program and its packages, the likeliest first. Installing one would also start a server
# on every address, so it is only unpacked.
unpack_program() {
  [[ $PATH == *"$PWD/.tools/usr/bin"* ]] || PATH=$PATH:$PWD/.tools/usr/bin
  ! command -v "$1" >/dev/null || return 0
  if ! command -v apt-get >/dev/null; then
    echo "The tests need $1 on the PATH." >&2
    exit 1
  fi
  ((EUID != 0)) || apt-get update -qq
  local package
  for package in "${@:2}"; do
    ! apt-cache show "$package" &>/dev/null || break
  done
  mkdir -p .tools
  (cd .tools && apt-get download -qq "$package" && dpkg-deb --extract "$package"_*.deb . && rm "$package"_*.deb)
}

build_trials() {
  install_programs
  unpack_program docker-registry docker-registry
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
