# Completion for bash. Source this file, or link it as /usr/share/bash-completion/completions/bobbin.
# The script comes from the program itself, so it always matches the installed release.
eval "$("$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../bin/bobbin" completion)"
