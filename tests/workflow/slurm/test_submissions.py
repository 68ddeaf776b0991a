"""What Slurm's plugin hands to sbatch, on a cluster whose commands are scripts."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.workflow

# The first of these runs no network, and the others do.
RULES = ["regions", "feature_maps", "patch_features", "segmenter", "detector_cues", "fast_rcnn"]
SNAKEFILE = """
from boxless.config.configuration import Config
from boxless.workflow.runtime.resources import Resources as Needs  # Snakemake has a Resources too
from boxless.workflow.stages import localization_data as data, localization_transfer as transfer
from boxless.workflow.stages.localization_methods import FastRcnn

stages = [data.Regions, data.FeatureMaps, data.PatchFeatures]
stages += [transfer.Segmenter, transfer.DetectorCues, FastRcnn]

for name, stage in zip(RULES, stages):
    needs = Needs(Config.load(overrides=config), workflow, stage)
    rule:
        name: name
        output: "{dataset}." + name
        resources: runtime=needs.minutes, gpu=needs.gpus, slurm_partition=needs.partition
        shell: "true"
"""
PARTITIONS = """\
batch* up (null)
long up (null)
ampere up gpu:a100:4(S:0)
mixed up (null)
mixed up gpu:2
resting down gpu:2
"""
PROGRAMS = {
    "sinfo": f"printf '{PARTITIONS}'",
    "squeue": "true",
    "sacct": "exit 1",
    "scontrol": "echo MaxArraySize = 1001",
    "sbatch": 'printf "%s\\n" "$@" > submitted.$$; exit 1',  # refused, so that the run ends
}
PARTITION_FILE = {"partitions": {"long": {"max_runtime": 9000}, "mixed": {"max_gpu": 2}}}


@pytest.fixture
def submit(tmp_path):
    """Gives each rule's partition, followed by its options that ask for a GPU."""
    for program, script in PROGRAMS.items():
        (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / program).chmod(0o755)
    (tmp_path / "Snakefile").write_text(f"RULES = {RULES}\n{SNAKEFILE}")
    (tmp_path / "partitions.yaml").write_text(json.dumps(PARTITION_FILE))

    def submitted(*arguments, **variables):
        command = [sys.executable, "-m", "snakemake", *(f"demo.{rule}" for rule in RULES)]
        command += ["--executor=slurm", "--jobs=9", "--keep-going", "--scheduler=greedy"]
        command += ["--slurm-status-command=squeue"]
        command += ["--slurm-init-seconds-before-status-checks=1"]
        command += ["--seconds-between-status-checks=1", *arguments]
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"} | variables
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        asked = {}
        for call in tmp_path.glob("submitted.*"):
            words = call.read_text().splitlines()
            rule = words[words.index("--comment") + 1].removeprefix("rule_").split("_wild")[0]
            gpus = [word for word in words if word.startswith(("--gpus", "--gres"))]
            asked[rule] = " ".join([words[words.index("-p") + 1], *gpus])
        assert set(asked) == set(RULES), done.stderr.decode()
        return asked

    return submitted


def test_a_rules_own_resources_decide_its_partition_and_its_gpu(submit):
    assert submit(
        "--set-resources",
        "patch_features:gres=gpu:a100:1",
        "segmenter:gpu=0",
        "detector_cues:slurm_partition=long",
        "fast_rcnn:slurm_partition=mixed",
    ) == {
        "regions": "batch",
        "feature_maps": "ampere --gpus=1",
        "patch_features": "ampere --gres=gpu:a100:1",
        "segmenter": "batch",
        "detector_cues": "long",
        "fast_rcnn": "mixed --gpus=1",
    }


def test_a_default_partition_stands_unless_slurm_shows_that_it_lacks_the_gpu(submit):
    """An expression gives each rule another default, by way of its threads."""
    defaults = ["long", "long,mixed", "hidden", "resting", "batch,long", "long"]
    assert submit(
        *["--default-resources", f"slurm_partition={defaults}[threads - 1]"],
        *["--set-threads", *(f"{rule}={place}" for place, rule in enumerate(RULES, 1))],
        *["--set-resources", "fast_rcnn:clusters=other", "--cores=9"],
    ) == {
        "regions": "long",
        "feature_maps": "long,mixed --gpus=1",
        "patch_features": "hidden --gpus=1",
        "segmenter": "resting --gpus=1",
        "detector_cues": "ampere --gpus=1",
        "fast_rcnn": "long --gpus=1",
    }


def test_a_file_of_partitions_chooses_for_every_job(submit):
    assert submit(
        "--slurm-partition-config=partitions.yaml", "--set-resources", "segmenter:gres=gpu:2"
    ) == dict.fromkeys(RULES, "mixed --gpus=1") | {
        "regions": "long",
        "segmenter": "mixed --gres=gpu:2",
    }


def test_a_default_gres_and_a_file_that_the_environment_names(submit):
    asked = submit(
        "--default-resources", "gres=gpu:1", SNAKEMAKE_SLURM_PARTITIONS="partitions.yaml"
    )
    assert asked == dict.fromkeys(RULES, "mixed --gres=gpu:1")
