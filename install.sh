#!/bin/sh
# Install px0 into an environment of its own, without root. Run it again to upgrade.
set -eu

usage() {
    cat <<'TEXT'
Usage: install.sh [OPTIONS] [SOURCE]

SOURCE is a checkout, a wheel or a git URL. Default: the checkout that holds this script.

  --version REF    A release, tag, branch or commit of a git URL or checkout.
  --prefix DIR     Install under DIR/lib/px0, with the command in DIR/bin. Default: ~/.local
  --extras LIST    all (the default), none, or some of web,mcp,tui,ingest.
  --python PATH    The Python to use, 3.11 or later. Default: the first that is found.
  --uninstall      Remove the service and the program. Stores are kept.
  --edit-crontab   With --uninstall, also remove px0's block from your crontab.
TEXT
}

fail() {
    printf 'install.sh: %s\n' "$2" >&2
    exit "$1"
}

say() {
    printf '%s\n' "$1"
}

absolute() {
    case $1 in
        /*) printf '%s' "${1%/}" ;;
        \~/*) printf '%s/%s' "$HOME" "${1#??}" ;;
        *) printf '%s/%s' "$PWD" "${1%/}" ;;
    esac
}

read_options() {
    source='' version='' prefix=$HOME/.local extras=all python='' action=install edit_crontab=''
    while [ $# -gt 0 ]; do
        option=$1
        shift
        case $option in
            --*=*) set -- "${option%%=*}" "${option#*=}" "$@"; continue ;;
            -h | --help) usage; exit ;;
            --uninstall) action=uninstall; continue ;;
            --edit-crontab) edit_crontab=$option; continue ;;
            --version) version=${1-} ;;
            --prefix) prefix=${1-} ;;
            --extras) extras=${1-} ;;
            --python) python=${1-} ;;
            -*) fail 2 "there is no option $option; see --help" ;;
            *) [ -z "$source" ] || fail 2 "give one SOURCE, not both $source and $option"
               source=$option; continue ;;
        esac
        [ -n "${1-}" ] || fail 2 "$option needs a value; see --help"
        shift
    done
    [ -z "$edit_crontab" ] || [ $action = uninstall ] || fail 2 "--edit-crontab goes with --uninstall"
    prefix=$(absolute "$prefix")
    [ ! -d "$prefix" ] || prefix=$(cd "$prefix" && pwd)
    environment=$prefix/lib/px0
    mark=$environment/installed-by-install.sh
}

# Each is linked from the prefix to the same place in the environment, so that an update renews it.
LINKS='bin/px0
share/man/man1/px0.1
share/bash-completion/completions/px0
share/zsh/site-functions/_px0
share/fish/vendor_completions.d/px0.fish'

is_our_link() {
    [ -L "$prefix/$1" ] && [ "$(readlink "$prefix/$1")" = "$environment/$1" ]
}

is_free() {
    [ ! -e "$prefix/$1" ] && [ ! -L "$prefix/$1" ]
}

find_python() {
    for candidate in "$@"; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            python=$candidate
            return
        fi
    done
    fail 1 "px0 needs Python 3.11 or later, and that is not among: $*; install it, or name it with --python"
}

# Sets $requirement. It is never a bare name: on the public index, px0's names belong to others.
choose_requirement() {
    for extra in $(say "$extras" | tr , ' '); do
        case $extra in
            all | none | web | mcp | tui | ingest) ;;
            *) fail 2 "there is no extra \"$extra\"; choose all, none, or some of web,mcp,tui,ingest" ;;
        esac
    done
    if [ "$extras" = none ]; then wanted=''; else wanted="[$extras]"; fi
    source=${source:-$(dirname "$0")}
    if [ -e "$source" ]; then
        source=$(absolute "$source")
    fi
    case $source in
        *.whl)
            [ -f "$source" ] || fail 3 "there is no file $source"
            case ${source##*/} in
                px0d-${version:-*}-*) requirement=$source$wanted ;;
                *) fail 2 "$source is not a wheel of px0${version:+ $version}" ;;
            esac ;;
        /*)
            if [ -z "$version" ] && [ -f "$source/px0/__main__.py" ]; then
                requirement=$(cd "$source" && pwd)$wanted
            elif [ -e "$source/.git" ] || [ -f "$source/HEAD" ]; then
                from_git "$("$python" -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).resolve().as_uri())' "$source")"
            else
                fail 3 "$source is no ${version:+git }checkout of px0; give a checkout, a wheel or a git URL"
            fi ;;
        *://*) from_git "${source#git+}" ;;
        *@*:*) from_git "ssh://${source%%:*}/${source#*:}" ;;
        *) fail 3 "$source is not a checkout, a wheel or a git URL" ;;
    esac
}

from_git() {
    command -v git >/dev/null || fail 1 "installing from a git URL needs git; install it, or give a wheel"
    if [ -n "$version" ] && git ls-remote --exit-code --tags "$1" "v$version" >/dev/null 2>&1; then
        version=v$version
    fi
    case $1 in
        # The pip that comes with Python 3.11 refuses a URL with no host.
        file:///*) set -- "file://localhost${1#file://}" ;;
    esac
    requirement="px0d$wanted @ git+$1${version:+@$version}"
}

pip_install() {
    PIP_USER=0 "$environment/bin/python" -E -P -m pip install --quiet --disable-pip-version-check --compile "$@"
}

# The stores, one a line, whose service or daemon runs this copy of px0.
stores() {
    "$environment/bin/python" -E -P -m px0.installers.backends
}

make_environment() {
    mkdir -p "$environment"
    : >"$mark"
    # Also when the Python that it was made from has since been removed.
    if ! "$environment/bin/python" -E -P -m pip --version >/dev/null 2>&1; then
        "$python" -m venv --clear "$environment" ||
            { rm -rf "$environment"; fail 1 "$python cannot make an environment; on Debian, install python3-venv"; }
        : >"$mark"
    fi
}

install() {
    if [ -n "$python" ]; then
        find_python "$python"
    else
        find_python python3 python3.15 python3.14 python3.13 python3.12 python3.11
    fi
    choose_requirement
    [ ! -e "$environment" ] || [ -f "$mark" ] || fail 5 "$environment is not this script's; choose another --prefix"
    is_free bin/px0 || is_our_link bin/px0 || fail 5 "$prefix/bin/px0 is another program; remove it, or choose another --prefix"

    say "Installing px0 into $environment ..."
    make_environment
    if [ -x "$environment/bin/px0" ]; then is_upgrade=yes; else is_upgrade=''; fi
    if ! pip_install --upgrade "$requirement"; then
        [ -n "$is_upgrade" ] || rm -rf "$environment"
        fail 1 "pip could not install px0${is_upgrade:+, and the copy that was there stays}; its reasons are above"
    fi
    case $is_upgrade$requirement in
        # pip keeps what is installed if a wheel or a commit has the same version number.
        yes*.whl"$wanted" | yespx0d*) pip_install --force-reinstall --no-deps "$requirement" ;;
    esac
    for link in $LINKS; do
        if [ -e "$environment/$link" ] && is_free "$link"; then
            mkdir -p "$prefix/${link%/*}"
            ln -s "$environment/$link" "$prefix/$link"
        fi
    done
    say "Installed $("$prefix/bin/px0" --version) as $prefix/bin/px0."

    case :$PATH: in
        *:"$prefix/bin":*) ;;
        *) say "$prefix/bin is not on your PATH; add it in your shell's profile." ;;
    esac
    served=$(stores)
    if [ -z "$served" ]; then
        say "Next, to keep it running across logouts and reboots: px0 daemon install"
        return
    fi
    say "$served" | while IFS= read -r store; do
        # One that was stopped stays stopped. A restart leaves runs alone.
        if PX0_HOME=$store "$prefix/bin/px0" daemon status >/dev/null 2>&1; then
            printf '%s: ' "$store"
            PX0_HOME=$store "$prefix/bin/px0" daemon restart
        fi
    done
}

uninstall() {
    [ -f "$mark" ] || fail 3 "this script has installed nothing under $prefix; give the --prefix of the install"
    if served=$(stores); then
        [ -z "$served" ] || say "$served" | while IFS= read -r store; do
            PX0_HOME=$store "$environment/bin/px0" daemon uninstall ${edit_crontab:+"$edit_crontab"}
        done
    else
        say "px0 does not start, so any service of it was left; docs/installing.md says where those are."
    fi
    for link in $LINKS; do
        if is_our_link "$link"; then
            rm "$prefix/$link"
        fi
    done
    rm -rf "$environment"
    say "Removed px0 from $prefix. Your workflows and their history are kept."
}

read_options "$@"
$action
