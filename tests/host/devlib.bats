# SPDX-License-Identifier: GPL-2.0-or-later
# The devlib collector, against a stand-in for devlib. docs/devlib.md has the run with the real one.

load ../lib/common

setup() {
	export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$NSDUMP_TOP/tests/host/devlib/standin
}

@test "devlib: the collector's unit tests" {
	PYTHONPATH+=:$NSDUMP_TOP/tools/devlib \
		"$NSDUMP_TOP/tests/lib/run-unittest" "$NSDUMP_TOP/tests/host/devlib" test_collector
}

@test "devlib: the package installs, typed and with the project's version" {
	cd "$BATS_TEST_TMPDIR"
	cp -r "$NSDUMP_TOP/tools/devlib" source
	/usr/bin/python3 -m pip --isolated install --quiet --no-index --no-deps --no-build-isolation \
		--target site ./source
	[[ -f site/nsdump_devlib/py.typed ]]
	PYTHONPATH+=:site run -0 /usr/bin/python3 -c '
import importlib.metadata, nsdump_devlib
print(nsdump_devlib.NsdumpCollector.__name__, importlib.metadata.version("nsdump-devlib"))'
	assert_equal "$output" "NsdumpCollector $(<"$NSDUMP_TOP/VERSION")"
}
