# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Whole and wrong stacks of Debian's programs, which are stripped and have no frame pointers

# Each is a task's name, and has a function that puts it under load. TASKS and TOOLS pick some.
read -ra CASES <<<"${TASKS:-redis-server postgres nginx sqlite3 python3 esbuild rg brief}"
read -ra RECORDERS <<<"${TOOLS:-ours perf samply}"
PACKAGES=(redis-server postgresql-15 nginx wrk sqlite3 esbuild ripgrep)
UNPACKED=debian-programs-$(digest <<<"${PACKAGES[*]}")
ROOT=$cache/$UNPACKED
POSTGRES=$ROOT/usr/lib/postgresql/15/bin

fill_programs() {
	say "downloading ${PACKAGES[*]}, once"
	apt_open "$1/apt" bookworm
	apt_unpack_with_needs "$1/apt" "$1" "${PACKAGES[@]}"
	rm -r "$1/apt"
}

# The rest runs in the guest, down to row().

await() {
	until "$@" &>/dev/null; do
		sleep 0.2
	done
}

load_redis-server() {
	redis-server --port 0 --unixsocket "$PWD/redis.socket" --save '' &
	await redis-cli -s redis.socket ping
	redis-benchmark -s redis.socket -q -n 12000 -P 50 -r 10000 -t set,get,lpush,zadd,lrange_100
	redis-cli -s redis.socket shutdown
	wait
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

load_postgres() {
	as_nobody pg_ctl -D database -o "-k $PWD/database" -w start
	pgbench -h "$PWD/database" -U nobody -i postgres
	pgbench -h "$PWD/database" -U nobody -c 2 -T 1 postgres
	as_nobody pg_ctl -D database -w stop
}

load_nginx() {
	cat >nginx.conf <<-END
		daemon off; pid nginx.pid; events {}
		http {
			access_log access.log; gzip on;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
			uwsgi_temp_path .; scgi_temp_path .;
			server { listen 127.0.0.1:8080; root site; }
		}
	END
	nginx -p "$PWD" -c nginx.conf -e stderr &
	await test -s nginx.pid
	wrk -t 1 -c 8 -d 1 http://127.0.0.1:8080/
	wrk -t 1 -c 8 -d 1 -H 'Accept-Encoding: gzip' http://127.0.0.1:8080/
	kill -QUIT $!
	wait
}

load_sqlite3() {
	sqlite3 :memory: "create table t as select value id, hex(randomblob(8)) name, value % 97 kind
		from generate_series(1, 100000); create index i on t(name);
		select kind, count(*), max(name) from t group by kind order by 3;
		select count(*) from t a join t b on a.name = b.name where a.name like '%A%';"
}

load_python3() {
	/usr/bin/python3 -c 'if True:
		import ast, json, re, zlib
		text = open(ast.__file__).read()
		for _ in range(5):
			words = sorted(re.findall(r"\w+", ast.unparse(ast.parse(text))), key=str.lower)
			json.loads(zlib.decompress(zlib.compress(json.dumps(words).encode())))'
}

load_esbuild() {
	esbuild --minify --sourcemap --outfile=minified.js large.js
}

load_rg() {
	for _ in {1..5}; do
		rg -j 2 -i --json '\w+\(\w*[0-9]{2}\)' large.js site
	done
}

# Eight of its rounds are 20 million instructions, and so 20 ms.
load_brief() {
	for _ in {1..200}; do
		bwrap --unshare-all --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
			--ro-bind brief /app/brief /app/brief 8
	done
}

prepare_loads() {
	local dir=$ROOT

	# PostgreSQL does not run as root.
	while [[ $dir ]]; do
		chmod o+x "$dir"
		dir=${dir%/*}
	done
	mkdir site
	cp "$NSDUMP_SHARE"/{brief,large.js} .
	head -c 8000 large.js >site/index.html
	mkdir bin/loads
	ln -s "$ROOT"/usr/bin/{redis-{server,cli,benchmark},wrk,sqlite3,esbuild,rg} \
		"$ROOT/usr/sbin/nginx" "$POSTGRES"/{postgres,initdb,pg_ctl,pgbench} bin/loads
	export PATH=$PWD/bin/loads:$PATH LD_LIBRARY_PATH=$ROOT/usr/lib/x86_64-linux-gnu
	keep_in_memory bin/loads/* bwrap setpriv /usr/bin/python3
	touch -c /usr/lib/python3*/lib-dynload/_json*
	/run/busybox ip link set lo up
	if [[ ${CASES[*]} == *postgres* ]]; then
		install -d -o 65534 database
		as_nobody initdb --no-sync --no-locale -A trust database >log
	fi
	export -f await as_nobody "${CASES[@]/#/load_}"
}

# record_TOOL OUTPUT COMMAND...
record_ours() {
	nsdump record --source=module -o "$1" -- "${@:2}"
}

record_perf() {
	"${PERF[@]}" record -a --call-graph dwarf -F 999 -o "$1" -- "${@:2}"
}

record_samply() {
	"${SAMPLY[@]}" record --save-only -o "$1" -- "${@:2}"
}

record_cases() {
	local task tool

	export HOME=$PWD
	use_perf
	use_samply
	prepare_loads
	/usr/bin/python3 "$top/tests/bench/stacks/vdso.py" >"$NSDUMP_SHARE/vdso"
	for task in "${CASES[@]}"; do
		for tool in "${RECORDERS[@]}"; do
			say "recording $task: $tool"
			quietly log "record_$tool" "$task.$tool" bash -ec "load_$task >/dev/null"
			mv "$task.$tool" "$NSDUMP_SHARE"
		done
	done
}

row() {
	local task tool

	need bwrap go objdump readelf /usr/bin/python3
	prepare_perf
	prepare_samply
	cached "$UNPACKED" fill_programs
	cc -O2 -s -DSPIN=spin -o brief "$top/tests/programs/record/spin.c"
	seq 12000 | sed 's/.*/function f&(a) { return a > & ? [a, "&"].map(b => b + a) : f1(a&) }/' \
		>large.js
	in_guest --icount --memory 3G --env "TASKS=${CASES[*]}" --env "TOOLS=${RECORDERS[*]}" -- record_cases
	for task in "${CASES[@]}"; do
		for tool in "${RECORDERS[@]}"; do
			echo "$task.$tool"
		done
	done | xargs /usr/bin/python3 -B "$top/tests/bench/stacks/judge.py" \
		--perf "${PERF[*]@Q}" >>"$FIGURES"
	for task in "${CASES[@]}"; do
		target "$task: whole stacks, in %" "$task.ours.whole" 1 '>=' 99
		target "$task: wrong stacks" "$task.ours.wrong" 1 '<=' 0
	done
}
