"""manifests.py TUNEFARM COMPOSE KUBERNETES: checks the rendered files against the Kubernetes API and the product.

The API's types are those of the official client, which are generated from its OpenAPI description.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from kubernetes.client import models

# "object" is a number or a string, such as a port or a share.
SCALARS: dict[str, tuple[type, ...]] = {"str": (str,), "int": (int,), "bool": (bool,), "object": (int, str)}


def type_faults(value: Any, kind: str, place: str) -> Iterator[str]:
    if kind in SCALARS:
        # A quantity, such as a number of GPUs, may be a bare number.
        if type(value) not in SCALARS["object" if ".resources." in place else kind]:
            yield f"{place}: {value!r} is no {kind}"
    elif not isinstance(value, list if kind.startswith("list[") else dict):
        yield f"{place}: {value!r} is no {kind}"
    elif kind.startswith("list["):
        for position, item in enumerate(value):
            yield from type_faults(item, kind[5:-1], f"{place}[{position}]")
    elif kind.startswith("dict("):
        for key, item in value.items():
            yield from type_faults(item, kind[len("dict(str, ") : -1], f"{place}.{key}")
    else:
        model = getattr(models, kind)
        fields = {key: name for name, key in model.attribute_map.items()}
        yield from (f"{place}: {kind} has no field {key}" for key in value if key not in fields)
        known = {key: item for key, item in value.items() if key in fields}
        for key, item in known.items():
            yield from type_faults(item, model.openapi_types[fields[key]], f"{place}.{key}")
        try:
            model(**{fields[key]: item for key, item in known.items()})
        except ValueError as missing:
            yield f"{place}: {missing}"


def option_faults(tunefarm: str, arguments: list[str], place: str) -> Iterator[str]:
    usage = subprocess.run([tunefarm, arguments[0], "--help"], check=True, capture_output=True, text=True).stdout
    options = re.findall(r"^ +(--[a-z-]+)", usage, re.MULTILINE)
    for name in (word.split("=")[0] for word in arguments if word.startswith("--")):
        if name not in options:
            yield f"{place}: `tunefarm {arguments[0]}` has no {name}"


def kubernetes_faults(tunefarm: str, resource: dict[str, Any]) -> Iterator[str]:
    place = f"{resource['kind']} {resource['metadata']['name']}"
    yield from type_faults(resource, resource["apiVersion"].split("/")[-1].capitalize() + resource["kind"], place)
    spec = resource["spec"]
    if "template" not in spec:
        return
    if not spec["selector"]["matchLabels"].items() <= spec["template"]["metadata"]["labels"].items():
        yield f"{place}: its selector does not match its pods"
    pod = spec["template"]["spec"]
    if place.endswith("worker-rocm") and len(pod["securityContext"]["supplementalGroups"]) < 2:
        yield f"{place}: it needs the groups video and render"
    volumes = [volume["name"] for volume in pod.get("volumes", [])]
    volumes += [claim["metadata"]["name"] for claim in spec.get("volumeClaimTemplates", [])]
    for container in pod["containers"] + pod.get("initContainers", []):
        mounts = (mount["name"] for mount in container.get("volumeMounts", []))
        yield from (f"{place}: there is no volume {name}" for name in mounts if name not in volumes)
        if "args" in container:
            yield from option_faults(tunefarm, container["args"], place)


def faults(tunefarm: str, compose: str, kubernetes: str) -> Iterator[str]:
    stages = re.findall(r"^FROM \S+ AS (\S+)$", Path("docker/Dockerfile").read_text(), re.MULTILINE)
    for name, service in yaml.safe_load(Path(compose).read_text())["services"].items():
        if "build" in service and service["build"]["target"] not in stages:
            yield f"{name}: the Dockerfile has no stage {service['build']['target']}"
        if name == "worker-rocm" and len(service["group_add"]) < 2:
            yield f"{name}: it needs the groups video and render"
        if "command" in service:
            yield from option_faults(tunefarm, service["command"], name)
    for resource in yaml.safe_load_all(Path(kubernetes).read_text()):
        yield from kubernetes_faults(tunefarm, resource)
    for unit in Path("systemd").glob("*.service"):
        command = re.findall(r"^ExecStart=\S+ (.*)$", unit.read_text(), re.MULTILINE)[0]
        yield from option_faults(tunefarm, command.split(), unit.name)


if __name__ == "__main__":
    sys.exit("\n".join(faults(*sys.argv[1:])) or 0)
