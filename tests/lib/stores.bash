# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For tests of nsdump push, with a stand-in for the stores on loopback: see stores/serve.py.

unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY NSDUMP_PUSH_AUTH OTEL_EXPORTER_OTLP_HEADERS \
	STATE_DIRECTORY
# In the test's own folder.
export XDG_STATE_HOME=${BATS_TEST_TMPDIR:-/nonexistent}/state

# start_store [OPTION...]: sets $URL. Its files are in the folder $STORE, which is "store" by default.
# $STORE_NETWORK may name a network namespace for it.
start_store() {
	local folder=${STORE:-store}

	spawn ${STORE_NETWORK:+nsenter "--net=$STORE_NETWORK"} \
		/usr/bin/python3 -B "$NSDUMP_TOP/tests/lib/stores/serve.py" "$@" "$folder"
	wait_until test -s "$folder/port"
	URL=http://127.0.0.1:$(<"$folder/port")
}

# answer STEP...: how it treats the next requests.
answer() {
	printf '%s\n' "$@" >store/script.new
	mv store/script.new store/script
}

# Forgets what it was sent, none of which broke its rules.
clear_store() {
	assert_equal "$(<store/violations)" ''
	truncate -s 0 store/{rows,requests,bodies}
}

# decode otlp|pprof FILE
decode() {
	/usr/bin/python3 -B "$NSDUMP_TOP/tests/lib/stores/decode.py" "$@"
}

# rows FILTER [FILE]: of the array of all rows. sum(KEY) gives "KEY SAMPLES" for each key.
rows() {
	jq -src 'def service: .resource + .labels | .service_name // .["service.name"];
		def total: map(.samples) | add // 0;
		def sum(key): group_by(key)[] | "\(.[0] | key) \(total)"; '"$1" "${2:-store/rows}"
}

requests() {
	jq -src "$1" store/requests
}

# has_samples COUNT: at least.
has_samples() {
	(($(rows total 2>/dev/null || echo 0) >= $1))
}
