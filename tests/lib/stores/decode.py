# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: decode.py otlp|pprof FILE

Decodes what a store gets, holds it to that store's rules and Pyroscope's default limits, and gives
a row for each sample. The command prints them as JSON Lines.

pprof is read with its own schema, from Debian. So is OTLP if NSDUMP_OTLP_SCHEMA names the folder of
OpenTelemetry's generated classes.
"""

import gzip
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile

PPROF = "/usr/share/gocode/src/github.com/google/pprof/proto"
MOST_SAMPLES, MOST_FRAMES, MOST_LABELS, LONGEST_LABEL = 16000, 1000, 30, 2048
LARGEST = 2 << 20  # the burst of its rate limiter; a profile itself may have twice that


def compile_schemas():
    here = os.path.dirname(os.path.abspath(__file__))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["protoc", "-I", here, "-I", PPROF, "--python_out", folder, "wire.proto",
                        "profile.proto"], check=True)
        sys.path.insert(0, folder)
        return importlib.import_module("wire_pb2"), importlib.import_module("profile_pb2")


wire, pprof = compile_schemas()
otlp = wire
if os.environ.get("NSDUMP_OTLP_SCHEMA"):
    sys.path.insert(0, os.environ["NSDUMP_OTLP_SCHEMA"])
    otlp = importlib.import_module(
        "opentelemetry.proto.collector.profiles.v1development.profiles_service_pb2")


def require(condition, complaint):
    if not condition:
        raise ValueError(complaint)


def parse(kind, data):
    message = kind.FromString(data)
    size = message.ByteSize()
    message.DiscardUnknownFields()
    require(message.ByteSize() == size, "a field is not in the schema")
    return message


def unique(pairs):
    pairs = list(pairs)
    require(len(dict(pairs)) == len(pairs), "a key is repeated")
    return dict(pairs)


def check_row(row):
    labels = {**row["resource"], **row["labels"]}
    require(len(labels) <= MOST_LABELS, "too many labels")
    require(all(0 < len(str(it).encode()) <= LONGEST_LABEL for it in labels.values()),
            "a label is empty or too long")
    require(labels.get("service_name") or labels.get("service.name"), "no service name")
    require(0 < len(row["stack"]) <= MOST_FRAMES and all(row["stack"]), "a bad stack")
    require(not re.search("-", row["type"]) and row["type"].count(":") == 3, "a bad sample type")
    require(row["value"] > 0, "an empty sample")
    return row


def read_pprof(data, resource):
    plain = gzip.decompress(data)
    profile = parse(pprof.Profile, plain)
    text = list(profile.string_table)
    require(len(plain) <= LARGEST, "too large")
    require(len(profile.sample) <= MOST_SAMPLES, "too many samples")
    require(text[0] == "", "string 0 is not empty")
    functions = unique((it.id, text[it.name]) for it in profile.function)
    files = unique([(0, "")] + [(it.id, text[it.filename]) for it in profile.mapping])
    places = unique((it.id, ([functions[line.function_id] for line in it.line],
                             files[it.mapping_id], it.address)) for it in profile.location)
    require(0 not in functions and 0 not in places, "an id is 0")
    kinds = [profile.sample_type[-1], profile.period_type]
    kind = ":".join(f"{text[it.type]}:{text[it.unit]}" for it in kinds)
    for sample in profile.sample:
        require(len(sample.value) == len(profile.sample_type), "values do not match types")
        frames = [places[it] for it in reversed(sample.location_id)]
        yield check_row({
            "resource": resource, "type": kind, "period": profile.period,
            "time": profile.time_nanos, "duration": profile.duration_nanos,
            "labels": unique((text[it.key], text[it.str]) for it in sample.label if it.str),
            "stack": [name for names, _, _ in frames for name in reversed(names)],
            "file": frames[-1][1], "has_address": any(it[2] for it in frames),
            "samples": sample.value[0], "value": sample.value[-1]})


def read_push(data):
    for series in parse(wire.PushRequest, data).series:
        labels = unique((it.name, it.value) for it in series.labels)
        require(labels.get("__name__"), "no profile name")
        for sample in series.samples:
            yield from read_pprof(sample.raw_profile, labels)


def value_of(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [value_of(it) for it in value.array_value.values]
    return getattr(value, kind)


def check_tables(tables):
    require(tables.string_table[0] == "", "string 0 is not empty")
    link = tables.link_table[0]
    require((link.trace_id, link.span_id) == (bytes(16), bytes(8)), "link 0 is not zero")
    for name in "mapping", "location", "function", "attribute", "stack":
        entries = [it.SerializeToString() for it in getattr(tables, name + "_table")]
        require(entries[0] == b"", f"{name} 0 is not zero")
        require(len(set(entries)) == len(entries), f"a {name} is repeated")


def read_otlp_profile(profile, resource, tables, text, places):
    require(len(profile.samples) <= MOST_SAMPLES, "too many samples")
    require(len(profile.profile_id) == 16 and any(profile.profile_id), "a bad id")
    kinds = [profile.sample_type, profile.period_type]
    kind = ":".join(f"{text[it.type_strindex]}:{text[it.unit_strindex]}" for it in kinds)
    counts = kind.startswith("samples:count:")
    for sample in profile.samples:
        require(len(sample.values) == 1, "not one value")
        frames = [places[it] for it in tables.stack_table[sample.stack_index].location_indices]
        yield check_row({
            "resource": resource, "type": kind, "period": profile.period,
            "id": profile.profile_id.hex(),
            "time": profile.time_unix_nano, "duration": profile.duration_nano,
            "labels": attributes_of(sample, tables, text),
            "stack": [name for it in frames for name in it[0]][::-1],
            "file": frames[0][1], "has_address": any(it[2] for it in frames), "leaf": frames[0][3],
            "samples": sample.values[0] if counts else None,
            "value": sample.values[0] * (profile.period if counts else 1)})


def attributes_of(message, tables, text):
    entries = [tables.attribute_table[it] for it in message.attribute_indices]
    return unique((text[it.key_strindex], value_of(it.value)) for it in entries)


def read_otlp(data):
    request = parse(otlp.ExportProfilesServiceRequest, data)
    tables = request.dictionary
    text = list(tables.string_table)
    check_tables(tables)
    places = []
    for it in tables.location_table:
        mapping = tables.mapping_table[it.mapping_index]
        names = [text[tables.function_table[line.function_index].name_strindex]
                 for line in it.lines]
        places.append((names, text[mapping.filename_strindex], it.address,
                       {**attributes_of(it, tables, text), **attributes_of(mapping, tables, text)}))
    for each in request.resource_profiles:
        resource = unique((it.key, value_of(it.value)) for it in each.resource.attributes)
        for scope in each.scope_profiles:
            require(scope.scope.name == "nsdump", "no scope")
            for profile in scope.profiles:
                yield from read_otlp_profile(profile, resource, tables, text, places)


if __name__ == "__main__":
    with open(sys.argv[2], "rb") as file:
        content = file.read()
    for found in read_otlp(content) if sys.argv[1] == "otlp" else read_pprof(content, {}):
        print(json.dumps(found))
