"""The stages that audit the pseudo-labels, and write the report."""

from boxless.config.experiments import LocalizationExperiment, SceneGraphExperiment
from boxless.core.components import Cost
from boxless.core.settings import as_list, distinct
from boxless.localization.settings import source_model_stages
from boxless.workflow.stages.evaluation import timing_files
from boxless.workflow.stages.exchange import outside_files
from boxless.workflow.stages.frames import exclusion_tables, picture_tables
from boxless.workflow.stages.grounding import grounding_tables
from boxless.workflow.stages.labels import added_shard, corrections_table
from boxless.workflow.stages.localization_stage import LocalizationStage
from boxless.workflow.stages.proposals import proposal_shards
from boxless.workflow.stages.stage import Files, Memory, Settings, Stage


def record_files(stage: Stage, experiment: SceneGraphExperiment) -> Files:
    """Name the files of `LabelRecords`, from which each label's story can be told."""
    return {
        "partition": f"{stage.folder}/{experiment.name}/partition.parquet",
        "decisions": f"{stage.folder}/{experiment.name}/decisions.parquet",
        "truth_train": f"{stage.folder}/annotations/truth_train.parquet",
        "vocabulary": f"{stage.folder}/annotations/vocabulary.json",
        "evidence": grounding_tables(stage, experiment, "evidence"),
        "attention": grounding_tables(stage, experiment, "attention"),
        "pictures": picture_tables(stage),
        "proposals": proposal_shards(stage, experiment.detector),
        "corrections": corrections_table(stage, experiment),
    }


class ThresholdSweep(Stage):
    version = 2
    memory = Memory(400, 1)

    def inputs(self) -> Files:
        audited = self.config.audited(self.dataset)
        evidence = grounding_tables(self, audited, "evidence")
        return {"evidence": evidence, "proposals": proposal_shards(self, audited.detector)}

    def settings(self) -> Settings:
        audited = self.config.audited(self.dataset)
        abstains = self.config.matcher(audited.matcher).abstains
        return {"matcher": audited.matcher, "abstains": abstains, "ram": dict(audited.ram)}


class PrecisionBreakdown(Stage):
    version = 2
    memory = Memory(500, 9)

    def inputs(self) -> Files:
        return {"proposals": [*proposal_shards(self), *added_shard(self)]}


class ReportPage(Stage):
    version = 5
    cost = Cost(1000)

    @property
    def experiments(self) -> list[SceneGraphExperiment]:
        return [] if self.wildcards.get("task") else self.config.compared(self.dataset)

    @property
    def trained(self) -> list[SceneGraphExperiment]:
        return [experiment for experiment in self.experiments if experiment.is_trained]

    @property
    def methods(self) -> list[LocalizationExperiment]:
        return self.config.compared_methods(self.dataset, needed=not self.experiments)

    def inputs(self) -> Files:
        """Give the fields of `SceneGraphFiles` and `LocalizationFiles`, for the page's parts."""
        files: Files = {}
        datasets = []
        if self.experiments:
            files |= self._scene_graph_files() | (self._audit_files() if self.trained else {})
            datasets.append(self.dataset)
        if self.methods:
            files |= self._localization_files()
            datasets.append(self.config.pictures_of(self.dataset))
        exclusions = [file for name in distinct(datasets) for file in exclusion_tables(self, name)]
        splits = f"results/{datasets[0]}/annotations/summary.csv"
        return files | {"splits": splits, "exclusions": exclusions}

    def settings(self) -> Settings:
        entry, format = self.config.dataset(self.dataset), self.config.format(self.dataset)
        annotations = self.config.annotations(self.dataset).model_dump(mode="json")
        settings: Settings = {
            "dataset": annotations | {"source": entry.source},
            "synthetic": bool(format.rendered_to),
            "experiments": {each.name: self._described(each) for each in self.experiments},
            "methods": {
                each.name: each.method.model_dump(mode="json")
                | {"seeds": each.seeds, "localizer": each.localizer.model_dump(mode="json")}
                for each in self.methods
            },
        }
        if self.trained:
            name = self.config.audited(self.dataset).name
            # This layer of settings has the last word on its thresholds.
            is_own = name in self.config.values.experiments
            place = ["experiments", name] if is_own else ["datasets", self.dataset]
            sweep = ThresholdSweep(self.config, self.dataset).settings()
            downloads = self.config.correction_files(self.dataset)[1:]
            settings["audited"] = {"name": name, "place": place} | sweep
            settings["matchings"] = self._matchings()
            settings["corrections"] = entry.corrections.name if entry.corrections else ""
            settings["downloads"] = [path.name for path in downloads]
        if self.methods:
            settings |= {"shown": self._shown_method()[0].name, "metric": format.metric}
        return settings

    def _audit_files(self) -> Files:
        folder = self.folder
        audited = f"{folder}/{self.config.audited(self.dataset).name}"
        records = [
            path
            for matching in self._matchings()
            for paths in matching["files"].values()
            for path in as_list(paths)
        ]
        if self.config.dataset(self.dataset).corrections:
            records.append(f"{audited}/reviewed_precision.csv")
        return {
            "records": distinct(records),
            "breakdown": f"{audited}/precision_breakdown.csv",
            "sweep": f"{folder}/threshold_sweep.csv",
            "baselines": f"{folder}/matching_baselines.csv",
        }

    def _scene_graph_files(self) -> Files:
        folder, trained = self.folder, self.trained
        runs = (each.run_files(self.dataset, "predictions.parquet") for each in self.experiments)
        taught = [each for each in trained if not each.supervised]
        return {
            "vocabulary": f"{folder}/annotations/vocabulary.json",
            "truth_test": f"{folder}/annotations/truth_test.parquet",
            "frames": f"{folder}/annotations/frames.parquet",
            "true_spans": f"{folder}/annotations/true_spans.parquet",
            "timing": timing_files(self, "timing.csv"),
            "found_events": timing_files(self, "found_events.parquet"),
            "timing_resamples": timing_files(self, "timing_resamples.parquet"),
            "outside": outside_files(self, "recall.csv"),
            "outside_resamples": outside_files(self, "recall_resamples.parquet"),
            "predictions": [file for own in runs for file in own],
            "quality": self.of_each(trained, "pseudo_label_quality.csv"),
            "losses": self.of_each(trained, "losses.csv"),
            "teacher_losses": self.of_each(taught, "teacher_losses.csv"),
            "training_exclusions": self.of_each(trained, "training_exclusions.parquet"),
        }

    def _localization_files(self) -> Files:
        shown, measure = self._shown_method()
        maps = ["feature_maps", f"{measure}/similarity", *source_model_stages(measure)]
        stage = LocalizationStage(self.config, self.dataset, localizer=shown.localizer_name)
        pictures = self.config.pictures_of(self.dataset)
        deep = [each for each in self.methods if each.method.trains_detector]
        return stage.files(["classes", "images", "truth", *(maps if measure else [])]) | {
            "weak_labels": f"results/{pictures}/annotations/weak_labels.parquet",
            "boxes": self.of_each(self.methods, "boxes.parquet"),
            "detections": self.of_each(deep, "detections.parquet"),
        }

    def _shown_method(self) -> tuple[LocalizationExperiment, str]:
        """The gallery shows the last method that uses transfer, with its measure, or the last."""
        with_maps = [
            (each, stage.partition("/")[0])
            for each in self.methods
            for stage in each.method.inputs
            if stage.endswith("/transfer_cues")
        ]
        return with_maps[-1] if with_maps else (self.methods[-1], "")

    def _matchings(self) -> list[Settings]:
        """List the distinct sets of pseudo-labels, the audited first, with their experiments."""
        found: dict[object, Settings] = {}
        for each in (self.config.audited(self.dataset), *self.trained):
            has_scores = self.config.matcher(each.matcher).has_scores
            own = found.setdefault(
                (each.detector, each.label_source, each.ram if has_scores else None),
                {
                    "experiments": [],
                    "detector": each.detector,
                    "ram": dict(each.ram),
                    "correctable": not each.supervised,
                    "files": record_files(self, each),
                },
            )
            own["experiments"] = distinct([*own["experiments"], each.name])
        return list(found.values())

    def _described(self, experiment: SceneGraphExperiment) -> Settings:
        matcher = self.config.matcher(experiment.matcher).model_dump(mode="json")
        proposals = self.config.proposals_of(self.dataset, experiment).model_dump(mode="json")
        described = {
            "variant": experiment.variant,
            "seeds": experiment.seeds,
            "detector": {"name": experiment.detector, **proposals["detector"]},
            "synonyms": proposals["synonyms"],
            **({"words": experiment.words.model_dump()} if experiment.words else {}),
        }
        if not experiment.is_trained:
            return described
        return described | {
            "backbone": experiment.relation_model.model_dump(mode="json"),
            "matcher": {"name": experiment.label_source}
            | ({} if experiment.supervised else matcher),
            **({"ram": experiment.ram.model_dump()} if experiment.uses.ram else {}),
            "model": experiment.model.model_dump(mode="json"),
            "training": experiment.training.model_dump(mode="json"),
        }
