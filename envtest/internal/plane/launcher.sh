#!/bin/sh
# Stands in for the program ../bin/NAME, which it ties to the life of the harness.
name=${0##*/}
cd "${0%/*}/.." || exit 1

# envtest reads the help to learn of optional flags. Only etcd has one that matters.
if [ "$1" = --help ]; then
	[ "$name" = etcd ] && exec bin/etcd --help
	exit 0
fi

if ! echo $$ >"$name.pid"; then
	echo "cannot write to $PWD: free some space there, or set TMPDIR" >&2
	exit 1
fi

# Only the harness holds the lifeline open for writing, so the read ends when it lets go or dies.
# Descriptor 3 keeps the open from blocking when that has already happened.
exec 3<>lifeline 4<lifeline 3>&-
{
	read -r _ <&4
	kill -s KILL -- "-$$"
} >/dev/null 2>&1 &

# Nothing of the user's environment, such as ETCD_* or a proxy, may change the control plane.
# A lazier collector spends memory to leave more CPU for the subject. The harness fills in the limit.
exec env -i PATH="$PATH" GOGC=300 GOMEMLIMIT=off "bin/$name" "$@" 4<&-
