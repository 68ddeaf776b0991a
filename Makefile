# Each target sets up .venv first if it must. No compiler is needed.
PYTHON ?= python3
CORES ?= 2
FRAME_LISTS ?= ../shared/data/action-genome-metadata
QUICK := not (workflow or hub or slow or long)
FLOORS := $(CURDIR)/.venv/floors
SNAKEMAKE_CONDA_PREFIX ?= $(CURDIR)/.snakemake/conda
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: demo test test-quick test-long test-floors test-conda lint docs bench bench-memory bench-looks record-outputs full-size test-slurm

demo: .venv/installed
	snakemake demo results/demo_hard/report.html --cores $(CORES)
	@echo "          (after: . .venv/bin/activate)"

test: .venv/installed
	pytest --numprocesses $(CORES) --dist loadfile --no-loadscope-reorder -m "not long"

test-quick: .venv/installed
	pytest --numprocesses $(CORES) --dist loadfile -m "$(QUICK)"

test-long: .venv/installed
	pytest --numprocesses $(CORES) --dist loadfile --no-loadscope-reorder -m long

# The oldest versions that pyproject.toml allows, which uv can choose and pip cannot.
test-floors:
	$(PYTHON) -m venv --clear "$(FLOORS)"
	"$(FLOORS)/bin/pip" install uv
	"$(FLOORS)/bin/uv" pip install --python "$(FLOORS)" --resolution lowest-direct -e '.[dev]'
	PATH="$(FLOORS)/bin:$$PATH" pytest --numprocesses $(CORES) --dist loadfile -m "$(QUICK)"

test-conda: .venv/installed
	SNAKEMAKE_CONDA_PREFIX="$(SNAKEMAKE_CONDA_PREFIX)" pytest tests/workflow/demo_under_conda.py

record-outputs: .venv/installed
	python tests/support/rule_outputs.py

bench: .venv/installed
	OMP_NUM_THREADS=1 python -m benchmarks

bench-memory: .venv/installed
	OMP_NUM_THREADS=1 python -m benchmarks.memory

bench-looks: .venv/installed
	OMP_NUM_THREADS=1 python -m benchmarks.looks $(DATASET)

full-size: .venv/installed
	OMP_NUM_THREADS=1 python -m benchmarks.full_size $(FRAME_LISTS)

test-slurm: .venv/installed
	tests/workflow/slurm/run.sh

lint: .venv/installed
	ruff check .
	ruff format --check .
	mypy
	lint-imports
	snakefmt --check Snakefile rules
	snakemake --lint

docs: .venv/installed
	mkdocs build --strict

.venv/installed: pyproject.toml envs/boxless.yaml envs/development.txt
	$(PYTHON) -m venv .venv
	sed -n 's/^ *- \(.*==.*\)/\1/p' envs/boxless.yaml > .venv/pins.txt
	.venv/bin/pip install --upgrade -c envs/development.txt pip
	.venv/bin/pip install -c .venv/pins.txt -c envs/development.txt -e '.[dev]'
	touch $@
