# SPDX-License-Identifier: GPL-2.0-or-later
# The frames of Python and Java in views, exports and journals. scenes/languages.c has the values.

load ../lib/common
load ../lib/journal

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	"$NSDUMP_BUILD/tests/programs/scenes/languages" >nsdump.data
}

PYTHON='<module> [python:se:rve?.py];<module> [python:basket.py];Basket.price [python:basket.py]'

@test "runtime frames: stand among the native ones, without the runtime's own" {
	assert_equal "$(stacks nsdump.data)" "host;api;api;native_0;$PYTHON;native_3 20
host;api;api;native_0;native_1 1
host;shop;shop;native_0;shop.Basket.total [java:Basket.java];shop.Basket.tax (inferred) [java:Basket.java] 20"
	assert_contains "$(stacks nsdump.data --internals)" "native_0;native_1;$PYTHON;native_2;native_3 20"
	assert_contains "$(stacks nsdump.data --no-inline)" 'shop.Basket.total [java:Basket.java] 20'
}

@test "runtime frames: a report has their files and lines, and counts the samples that lost them" {
	nsdump report --json --sort file,function,line >report.json
	assert_equal "$(jq -c '[.named_samples, .whole_samples, .runtime_lost_samples, .inferred_samples,
		.undescribed_samples]' report.json)" '[41,41,1,20,20]'
	assert_equal "$(jq -r '.rows[] | select(.file == "/app/basket.py") |
		"\(.language) \(.function) \(.line) \(.total)"' report.json | sort)" 'python <module> 40 20
python Basket.price 12 20'
	run -0 nsdump report --full
	assert_contains "$output" 'The Python or Java frames of 1 sample could not be read'
	assert_contains "$output" 'is not certain: 20 have one marked (inferred)'
	refute_contains "$output" $'\033'
}

@test "runtime frames: every export has their language" {
	for format in pprof perfetto sysprof ctf; do
		nsdump export --format "$format" -o "out.$format" 2>/dev/null
	done
	run -0 go tool pprof -raw out.pprof
	assert_matches "$output" 'Basket.price /app/basket.py:12'
	assert_matches "$output" ' \[python\] .* \[java\] | \[java\] .* \[python\] '
	run -0 go tool pprof -top out.pprof
	assert_contains "$output" 'shop.Basket.tax (inferred) (inline)'
	assert_contains "$(protoc --decode_raw <out.perfetto)" '"[python]/app/basket.py"'
	assert_equal "$(strings out.sysprof | grep -xE 'python|java' | sort -u | xargs)" 'java python'
	for format in perfetto sysprof; do
		assert_contains "$(strings "out.$format")" 'shop.Basket.tax (inferred)'
	done
	assert_contains "$(babeltrace2 out.ctf)" 'shop.Basket.tax (inferred)'
	assert_contains "$(babeltrace2 out.ctf)" \
		'languages = [ [0] = "java", [1] = "java", [2] = "native" ], lines = [ [0] = 31, [1] = 22, [2] = 0 ]'
}

@test "runtime frames: each segment and each part of a capture has those that it needs, and no others" {
	feed nsdump.data journal 5s
	same cat nsdump.data journal nsdump export --format folded --internals
	same cat nsdump.data journal nsdump export --format folded --internals --since 112
	nsdump export -i journal --ns api --since 112 -o part.nsdump
	assert_equal "$(stacks part.nsdump --internals)" "$(stacks nsdump.data --internals --ns api --since 112)"
	run -0 nsdump-read -i part.nsdump --text
	assert_contains "$output" Basket.price
	refute_contains "$output" shop.Basket
}

@test "runtime frames: a journal loses none of more than its writer keeps" {
	"$NSDUMP_BUILD/tests/programs/scenes/languages" 140000 >many.data
	feed many.data journal 5s
	same cat many.data journal nsdump export --format folded
	assert_equal "$(grep -c 'made_.* \[python\] 1$' found)" 140000
	assert_contains "$(<found)" "$PYTHON;native_3 21"
}
