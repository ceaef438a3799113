#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The image of "make image". tests/guest/runtimes/daemonset.bats runs it under a kubelet.

load ../../lib/common
load ../../lib/stores

setup_file() {
	"$NSDUMP_TOP/scripts/image" "$BATS_FILE_TMPDIR/image.tar"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	tar -xf "$BATS_FILE_TMPDIR/image.tar"
}

# blob FILTER FILE: prints the path of the blob that this refers to, if its size and digest are right.
blob() {
	local digest size

	read -r digest size < <(jq -r "$1"' | "\(.digest | ltrimstr("sha256:")) \(.size)"' "$2")
	assert_equal "$(sha256sum <"blobs/sha256/$digest") $(wc -c <"blobs/sha256/$digest")" "$digest  - $size" &&
		echo "blobs/sha256/$digest"
}

@test "image: is a whole OCI layout, with the name that deploy/ asks for" {
	local manifest config layer

	manifest=$(blob '.manifests[0]' index.json)
	config=$(blob .config "$manifest")
	layer=$(blob '.layers[0]' "$manifest")
	assert_equal "$(jq -r '.rootfs.diff_ids[0]' "$config")  -" "sha256:$(gzip -d <"$layer" | sha256sum)"
	assert_equal "$(jq -r '.[0] | .Config, .Layers[0]' manifest.json | xargs)" "$config $layer"
	assert_equal "$(sed -n 's/^ *image: //p' "$NSDUMP_TOP/deploy/daemonset.yaml" | uniq)" \
		"$(jq -r '.manifests[0].annotations["io.containerd.image.name"]' index.json)"
}

@test "image: has all that nsdump push needs, and no shell" {
	mkdir root
	tar -C root -xf "$(jq -r '.[0].Layers[0]' manifest.json)"
	assert_equal "$(cd root && echo usr/bin/*)" usr/bin/nsdump
	grep -q curl root/usr/share/doc/libcurl4*/copyright
	[[ -s root/etc/ssl/certs/ca-certificates.crt ]]
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=store \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out root/etc/ssl/certs/ca-certificates.crt
	cat root/etc/ssl/certs/ca-certificates.crt >>key.pem
	start_store --tls key.pem
	bwrap --ro-bind root / --ro-bind /proc /proc --dev /dev --clearenv /usr/bin/nsdump push -i - \
		--otlp "${URL/http/https}" <"$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump"
	nsdump export -i "$NSDUMP_TOP/tests/fixtures/v1-profile.nsdump" -o out.otlp
	has_samples 1
	diff <(rows 'sum(.stack)') <(decode otlp out.otlp | rows 'sum(.stack)' -)
}
