#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# nsdump push and a store that fails in each way; TLS, credentials and wrong options.

load ../../lib/common
load ../../lib/stores

SECRET=hunter2-of-the-test

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/export/scene" >nsdump.data
}

# These are one request each.
to_otlp() {
	nsdump push --otlp "$URL" --ns web "$@"
}

to_pyroscope() {
	nsdump push --pyroscope "$URL" --ns web --max-age 0 "$@"
}

# assert_waited SECONDS...: at least so long before each request but the first.
assert_waited() {
	local IFS=,

	assert_equal "$(requests "[$*] as \$least | map(.time) | [length - 1 == (\$least | length)] +
		[range(1; length) as \$i | .[\$i] - .[\$i - 1] >= \$least[\$i - 1]] | all")" true
}

@test "push: the same request is sent again after ever longer pauses" {
	start_store
	answer close 502 504
	run -0 to_otlp
	assert_matches "$output" 'HTTP 502: no; trying again.*HTTP 504.*answers again.*sent 120 samples'
	assert_waited 0.5 1 2
	assert_equal "$(requests 'map(.digest) | unique | length') $(rows total)" '1 120'
}

@test "push: Retry-After is honoured, in seconds and as a date" {
	start_store
	answer '429 after 2' '503 until 4'
	to_otlp
	assert_waited 2 2.5
	clear_store
	answer '503 after 3000'
	run -1 to_otlp
	assert_contains "$output" 'HTTP 503: busy; giving up, as --retry-for'
	assert_waited
}

@test "push: a store that is down, or hangs, is tried again" {
	start_store --closed
	run -1 to_otlp --retry-for 0
	assert_contains "$output" 'Connection refused; giving up'
	spawn to_otlp --timeout 2s 2>messages
	wait_until grep -q 'refused; trying again' messages
	answer hang
	touch store/open
	wait $!
	assert_contains "$(<messages)" 'Timeout was reached; trying again'
	assert_equal "$(requests '.[0].step') $(rows 'unique | total')" 'hang 120'
}

@test "push: what a protocol forbids to retry is counted, and the rest is still sent" {
	start_store --any-age
	for step in '400 bad data' 413 500 endless; do
		answer "$step"
		run -1 to_otlp
		assert_matches "$output" 'rejected 1 of 1 profiles: HTTP .*sent 0 samples.*will not be sent again'
		assert_waited
		clear_store
	done
	answer '429 Maximum active series limit exceeded (5000/5000)' 500
	run -1 nsdump push --pyroscope "$URL" --max-age 0
	assert_matches "$output" 'series limit.*HTTP 500.*trying again.* 5 profiles.*1 profiles were rejected'
	assert_equal "$(requests length) $(rows 'map(service) | unique | length')" '7 5'
}

@test "push: a partial success is reported, and not retried" {
	start_store
	answer 'partial 2'
	run -1 nsdump push --otlp "$URL"
	assert_matches "$output" 'rejected 2 of 6 profiles: HTTP 200: mind the quota.*: 4 profiles'
	clear_store
	answer 'partial 0' garbage
	run -0 to_otlp
	assert_contains "$output" 'warns: HTTP 200: mind the quota'
	run -0 to_otlp
	assert_equal "$(requests length)" 2
}

@test "push: a wrong address or a refusal of access ends it, and no redirect is followed" {
	start_store --any-age
	for step in 401:'refuses access' 403:'refuses access' 404:'takes no profiles' 307:redirects page:'a web page'; do
		answer "${step%:*}"
		run -1 nsdump push --pyroscope "$URL" --max-age 0
		assert_contains "$output" "${step#*:}"
		assert_waited
		clear_store
	done
	nsdump push --otlp "$URL/tenant/v1development/profiles"
	nsdump push --otlp "$URL/tenant/"
	assert_equal "$(requests 'map(.path) | unique[]')" /tenant/v1development/profiles
}

@test "push: what is too old for Pyroscope is not sent, unless --max-age says so" {
	start_store
	run -1 nsdump push --pyroscope "$URL"
	assert_matches "$output" '1s of the recording aged out.*raise --max-age'
	assert_equal "$(requests length)" 0
	run -1 to_pyroscope
	assert_contains "$output" 'outside of ingestion window'
}

# certify NAME ADDRESS: makes NAME.crt, and NAME.pem with the key too.
certify() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
		-addext "subjectAltName=IP:$2" -keyout "$1.pem" -out "$1.crt" 2>/dev/null
	cat "$1.crt" >>"$1.pem"
}

@test "push: TLS is verified, both the authority and the name" {
	certify right 127.0.0.1
	certify other 127.0.0.2
	STORE=misnamed start_store --tls other.pem
	run -1 nsdump push --otlp "${URL/http/https}" --ca-file other.crt
	assert_contains "$output" 'subject name'
	start_store --tls right.pem
	URL=${URL/http/https}
	run -1 to_otlp
	assert_matches "$output" 'certificate.*--ca-file'
	run -1 to_otlp --ca-file other.crt
	run -1 to_otlp --ca-file nsdump.data
	assert_equal "$(cat {store,misnamed}/requests)" ''
	to_otlp --ca-file right.crt
	assert_equal "$(rows total)" 120
}

@test "push: credentials come from files or the environment, and a renewed token is taken up" {
	local sent='.[].headers | "\(.Authorization)|\(.["X-Scope-OrgID"])"'

	start_store --any-age
	printf '\xef\xbb\xbf# the tenant\r\nX-Scope-OrgID: team a\r\n' >headers
	for pair in a:b a:bc a:bcd; do
		to_pyroscope --auth <(echo "$pair") --headers headers
		assert_equal "$(requests "$sent")" "Basic $(printf %s "$pair" | base64)|team a"
		clear_store
	done
	NSDUMP_PUSH_AUTH=token OTEL_EXPORTER_OTLP_HEADERS='X-Scope-OrgID=b' to_pyroscope
	OTEL_EXPORTER_OTLP_HEADERS='Authorization=Api%20key, X-Scope-OrgID=b' to_otlp
	assert_equal "$(requests "$sent")" $'Bearer token|null\nApi key|b'
	clear_store
	echo first >token
	answer '503 always'
	spawn to_otlp --auth token
	wait_until test -s store/requests
	echo second >renewed && mv renewed token
	wait_until grep -q second store/requests
	assert_equal "$(requests "[$sent] | unique[]")" $'Bearer first|null\nBearer second|null'
}

# keeps_secret STATUS COMMAND...
keeps_secret() {
	run "-$1" "${@:2}"
	refute_contains "$output" "$SECRET"
	refute_contains "$output" $'\e'
}

@test "push: credentials are never printed, even if the store repeats them" {
	start_store --any-age
	echo "X-Key: $SECRET" >headers
	for store in to_otlp to_pyroscope; do
		answer "400 echo $SECRET always"
		NSDUMP_PUSH_AUTH=me:$SECRET keeps_secret 1 $store
		assert_contains "$output" 'Authorization: [hidden]'
		refute_contains "$output" "$(printf me:%s "$SECRET" | base64)"
		keeps_secret 1 $store --auth <(echo "$SECRET")
		keeps_secret 1 $store --headers headers
		URL="$URL/?key=$SECRET" keeps_secret 1 $store
		answer "401 echo $SECRET"
		keeps_secret 1 $store --headers headers
	done
	assert_equal "$(requests 'map(select(.path | test("[?]"))) | length')" 2
	clear_store
	keeps_secret 2 nsdump push --otlp "${URL/\/\////me:$SECRET@}"
	assert_contains "$output" 'must have no credentials'
	keeps_secret 2 nsdump push "--otpl=${URL/\/\////me:$SECRET@}"
	keeps_secret 2 nsdump push --otlp "me:$SECRET@${URL#*//}"
	keeps_secret 2 nsdump push --otlp "$URL?$SECRET" --otlp "$URL"
	keeps_secret 1 to_otlp --auth "$SECRET"
	keeps_secret 1 to_otlp --auth <(printf '%s\n' "$SECRET" 'X-More: 1')
	keeps_secret 1 to_otlp --headers <(echo "$SECRET")
	OTEL_EXPORTER_OTLP_HEADERS="a=$SECRET%0d%0aX:1" keeps_secret 1 to_otlp
	assert_equal "$(requests length)" 0
}

@test "push: a request to loopback goes through no proxy" {
	STORE=proxy start_store
	export http_proxy=$URL all_proxy=$URL
	start_store
	to_otlp
	assert_equal "$(rows total) $(<proxy/requests)" '120 '
}

@test "push: wrong options are refused, and nothing is sent without a URL" {
	local options

	start_store
	OTEL_EXPORTER_OTLP_ENDPOINT=$URL run -2 nsdump push
	assert_contains "$output" 'name one store'
	run -2 nsdump push --otlp "file://$PWD/out"
	for options in "--pyroscope $URL" '--interval 0' '--interval 1h' '--max-age soon' '--timeout 0' \
		'--label a' '--label __name__=a' '--label a-b=c' '--label a=1 --label a=2' '--state state' \
		'--label service_name=' '--follow -i nsdump.data' '--follow -i -' '--follow -i . --until 03:00'; do
		# shellcheck disable=SC2086
		run -2 to_otlp $options
	done
	run -1 to_otlp --ca-file missing
	run -1 to_otlp -i missing
	assert_equal "$(requests length)" 0
}
