"""`negnap scope ...`: the steps that train and measure scope models."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..errors import NegnapError
from ..formats.whole_files import write_whole

_RESAMPLES = 2000
_MENTION_SCORES = (
    "{mentions} mentions: P {precision:.3f} R {recall:.3f} F1 {f1:.3f}; "
    "{own_negation} of {fp} false alarms hold a cue. Without the mentions that hold one, "
    "F1 {plain_f1:.3f} against the classifier's {classifier_f1:.3f}"
)
_MODEL_HELP = "a pipeline to use in place of the bundled model"


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("scope", help="train and score models of cues, scopes and events")
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)

    def step(name: str, function: Any) -> Any:
        about = function.__doc__
        added = steps.add_parser(name, help=about[0].lower() + about[1:-1], description=about)
        added.set_defaults(step=function)
        added.add_argument(
            "--gpu-id", type=int, default=-1, help="a GPU's number, or -1 for the CPU"
        )
        return added.add_argument

    add = step("evaluate", _evaluate)
    add("gold", type=Path, nargs="+", help="*SEM files")
    add("--model", help=_MODEL_HELP)
    add("--gold-cues", action="store_true", help="give the model the gold cues")
    add("--predictions", type=Path, nargs="+", help="score these *SEM files, and run no model")
    add("--output", type=Path, help="also write the scores as JSON")

    add = step("clinical", _clinical)
    add("data", type=Path, help="the folder of public corpora")
    add("--split", choices=("dev", "test"), default="dev", help="the split to score")
    add("--model", help=_MODEL_HELP)
    add("--mentions", type=Path, nargs="+", default=[], help="more files of labelled mentions")
    add("--labels", type=Path, help="scopes of real sentences to score, by hash and offset")
    add("--terms", type=Path, help="compare with the classifier on these terms in reserved notes")

    add = step("convert", _convert)
    add("input", type=Path, help="a BioScope XML file")
    add("--output", type=Path, required=True, help="a folder for train.txt, dev.txt and test.txt")

    add = step("train", _train)
    add("gold", type=Path, nargs="+", help="*SEM files")
    add("--output", type=Path, required=True, help="a folder for the pipeline")
    examples = {"type": Path, "nargs": "+", "default": []}
    add("--written", **examples, help="files or folders of marked-up examples from notes")
    add("--written-sem", **examples, help="the same, for examples that follow *SEM's convention")
    add("--silver", type=Path, nargs="+", default=[], help="the output of `negnap scope label`")
    add("--labels", type=Path, help="scopes of real sentences, by hash and offset; needs --data")
    add("--data", type=Path, default=Path("data"), help="the folder of public corpora")
    add("--gold-repeats", type=int, default=2, help="how often gold is shown beside --silver")
    add("--source", help="a pipeline from this command to train further, in place of --encoder")
    add("--one-pass", action="store_true", help="read only what could be a cue, with its layout")
    add("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="a name or folder")
    add("--decoder", choices=("crf", "tokens"), default="crf", help="tokens tags each word alone")
    add("--no-cues", action="store_true", help="learn scopes and events alone")
    add("--no-dropout", action="store_true", help="much quicker on a CPU; for large data")
    add("--inside-bias", type=float, default=0.0, help="above 0, it predicts longer scopes")
    add("--epochs", type=int, default=10, help="passes over the data")
    add("--learn-rate", type=float, default=3e-4, help="the highest learning rate")
    add("--seed", type=int, default=0, help="the random seed")
    add("--int8", action="store_true", help="store the weights at a quarter of the size")
    add("--bundle", type=Path, help="also write the model here, as the package ships it")

    add = step("label", _label)
    add("gold", type=Path, nargs="*", help="*SEM files with tags, to make negated variants of")
    add("--teacher", nargs="+", required=True, help="pipelines whose scores are averaged")
    add("--output", type=Path, required=True, help="the file to write: *SEM columns, or .jsonl")
    add("--data", type=Path, help="the folder of public corpora, to add sentences from its notes")
    add("--variants", type=int, default=5000, help="how many negated variants")
    add("--prose", type=Path, help="a folder of more sentences of prose, one a line")
    add(
        "--apart-from",
        type=Path,
        nargs="+",
        default=[],
        help="*SEM files that it may not repeat",
    )
    add("--note-sentences", type=int, default=1000, help="how many sentences from notes")
    add("--assets", type=Path, help="with --data, also label the classifier's examples from here")
    add("--pairs", type=int, default=1200, help="with --assets, how many generated pairs")
    add("--examples", type=int, help="with --assets, how many to take (default: all)")
    add("--evaluation", nargs="+", default=[], help="more files or folders of rows to keep out")
    add("--seed", type=int, default=0, help="the random seed")

    add = step("distil", _distil)
    add("model", help="a pipeline from `negnap scope train --one-pass --int8`")
    add("--output", type=Path, required=True, help="a folder for the pipeline")
    add("--data", type=Path, default=Path("data"), help="the folder of public corpora")
    add("--assets", type=Path, help="the project's assets, whose dev sentences are kept out")
    add("--evaluation", nargs="+", default=[], help="more files or folders of rows to keep out")
    add("--note-sentences", type=int, default=30000, help="how many sentences from notes")
    add("--tolerance", type=float, default=0.01, help="the share of answers that it may change")
    add("--epochs", type=int, default=5, help="passes over the sentences")
    add("--seed", type=int, default=0, help="the random seed")
    add("--bundle", type=Path, help="also write the model here, as the package ships it")

    add = step("study", _study)
    for split in ("train", "dev", "test"):
        add(f"--{split}", type=Path, nargs="+", required=True, help="*SEM files")
    add("--output", type=Path, required=True, help="a folder for the runs, table and plot")
    add("--vectors", default="en_core_web_lg", help="a pipeline that has word vectors")
    features = ["words", "pos", "upos"]
    add("--features", nargs="+", choices=features, default=features[:2], help="the inputs to try")
    add("--dropout", nargs="+", type=float, default=[0.5], help="the rates to try")
    add("--seeds", type=int, default=5, help="how many runs of each setting")
    add("--workers", type=int, default=1, help="how many runs at once, on a core each")
    add("--max-runs", type=int, help="stop after this many new runs")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..ml.devices import use_gpu

    use_gpu(args.gpu_id)
    args.step(args)


def _evaluate(args: argparse.Namespace) -> None:
    """Print the *SEM 2012 measures, with bootstrap intervals."""
    from ..formats.starsem import read_starsem_files
    from ..scoring.starsem import format_scores, score_sentences

    gold = read_starsem_files(args.gold)
    if not args.predictions:
        from ..batch.resolve import load_resolver, resolve_sentences

        nlp = load_resolver(args.model, gold_cues=args.gold_cues, is_sem=True)
        system = resolve_sentences(nlp, gold, gold_cues=args.gold_cues)
    elif args.model or args.gold_cues:
        raise NegnapError("--predictions runs no model. Leave out --model and --gold-cues.")
    else:
        system = read_starsem_files(args.predictions)
    scores = score_sentences(gold, system, resamples=_RESAMPLES)
    print(format_scores(scores))
    if args.output:
        write_whole(args.output, json.dumps(scores, indent=2) + "\n")


def _clinical(args: argparse.Namespace) -> None:
    """Score "in a scope" as a label for mentions, and score scopes in real sentences."""
    from ..batch.resolve import load_resolver
    from ..datasets.corpora import read_maccrobat, read_negex
    from ..formats import read_rows
    from ..recipes.scope_data.notes import read_scope_labels
    from ..recipes.studies import scope_mentions as study
    from ..scoring.starsem import format_scores

    nlp = load_resolver(args.model, gold_cues=False, is_sem=False)
    sets = {"NegEx": read_negex(args.data, args.split)}
    sets["MACCROBAT"] = read_maccrobat(args.data, args.split)
    for name, rows in (sets | {path.name: read_rows(path) for path in args.mentions}).items():
        scores = study.score_mentions_by_scope(nlp, rows)
        print(name, _MENTION_SCORES.format(**scores))
    if args.labels:
        print(format_scores(study.score_rows(nlp, read_scope_labels(args.data, args.labels))))
    if args.terms:
        for name, (count, total) in study.agreement(nlp, args.data, args.terms).items():
            print(f"{name}: {count} of {total}, {count / max(1, total):.3f}")


def _convert(args: argparse.Namespace) -> None:
    """Split BioScope XML by document, and write the splits as *SEM columns."""
    from ..formats.bioscope import read_bioscope, split_by_document
    from ..formats.starsem import format_starsem

    for name, sentences in split_by_document(read_bioscope(args.input)).items():
        write_whole(args.output / f"{name}.txt", format_starsem(sentences))
        negations = sum(len(sentence.negations) for sentence in sentences)
        print(f"{name}: {len(sentences)} sentences, {negations} negations")


def _train(args: argparse.Namespace) -> None:
    """Train a teacher, or a small model that also learns from a teacher's labels."""
    from spacy.util import fix_random_seed

    from ..formats import read_rows
    from ..formats.markup import read_scope_markup
    from ..formats.starsem import read_starsem, read_starsem_files
    from ..ml.scope.candidates import SEM
    from ..pipeline.export import save_bundle
    from ..recipes import scope_models as models
    from ..recipes.scope_data.notes import read_scope_labels

    gold: list[Any] = [*read_starsem_files(args.gold), *read_scope_markup(args.written)]
    gold += [row | {"convention": SEM} for row in read_scope_markup(args.written_sem)]
    gold += read_scope_labels(args.data, args.labels) if args.labels else []
    silver = [x for p in args.silver for x in (read_rows if _is_jsonl(p) else read_starsem)(p)]
    args.output.mkdir(parents=True, exist_ok=True)
    fix_random_seed(args.seed)
    if args.source:
        network = models.load_network(args.source, one_pass=args.one_pass)
    else:
        network = models.new_network(args.encoder, decoder=args.decoder, one_pass=args.one_pass)
    network.settings.update(finds_cues=not args.no_cues, inside_bias=args.inside_bias)
    plan = {name: getattr(args, name) for name in ("gold_repeats", "epochs", "learn_rate", "seed")}
    models.train_transformer(network, gold, silver, dropout=not args.no_dropout, **plan)
    models.save_pipeline(network, args.output, compress=args.int8)
    if args.bundle:
        save_bundle(network, args.bundle)
    print(f"Saved {args.output}")


def _label(args: argparse.Namespace) -> None:
    """Make more sentences with cues, and let a teacher label their scopes and events."""
    from ..formats.starsem import read_starsem_files
    from ..recipes import scope_models as models
    from ..recipes.scope_data.notes import evaluation_sentences

    if not (args.gold or args.prose or args.data):
        raise NegnapError("There is nothing to label. Give *SEM files, or --data for notes.")
    teacher = models.load_teachers(args.teacher)
    gold = read_starsem_files(args.gold)
    silver: list[Any] = models.label_variants(teacher, gold, args.variants, args.seed)
    if args.prose:
        silver += models.label_prose(teacher, args.prose, read_starsem_files(args.apart_from))
    if args.data:
        others = [Path(path) for path in args.evaluation if path]
        silver += models.label_notes(
            teacher,
            args.data,
            args.assets,
            count=args.note_sentences,
            pairs=args.pairs,
            most_examples=args.examples,
            kept_out=evaluation_sentences(args.data, args.assets, others),
            seed=args.seed,
        )
    models.save_examples(args.output, silver, as_jsonl=_is_jsonl(args.output))
    print(f"Wrote {len(silver)} sentences to {args.output}")


def _distil(args: argparse.Namespace) -> None:
    """Put a fast student before a model, which learns from its answers on public notes."""
    from ..ml.devices import default_device
    from ..pipeline.export import save_bundle
    from ..recipes import scope_models as models
    from ..recipes.scope_data.notes import evaluation_sentences
    from ..training.scope_student import distil_scopes

    network: Any = models.load_network(args.model).to("cpu")
    others = [Path(path) for path in args.evaluation if path]
    kept_out = evaluation_sentences(args.data, args.assets, others)
    passages = models.note_passages(
        network, args.data, count=args.note_sentences, kept_out=kept_out, seed=args.seed
    )
    plan = {name: getattr(args, name) for name in ("tolerance", "epochs", "seed")}
    passed_on = distil_scopes(network, passages, device=default_device(), **plan)
    models.save_pipeline(network, args.output, compress=True)
    if args.bundle:
        save_bundle(network, args.bundle)
    print(f"The student passes on {passed_on:.2f} of the candidates. Saved {args.output}")


def _is_jsonl(path: Path) -> bool:
    return path.suffix.lower() == ".jsonl"


def _study(args: argparse.Namespace) -> None:
    """Run Ghai's study of filtered against unfiltered data. Run it again to resume it."""
    from ..recipes.studies.bilstm import plan, run_study
    from ..recipes.studies.bilstm_report import write_report

    runs = plan(args.features, args.dropout, args.seeds)
    splits = {"train": args.train, "dev": args.dev, "test": args.test}
    results = run_study(
        runs,
        splits,
        args.vectors,
        args.output,
        workers=args.workers,
        max_runs=args.max_runs,
        gpu_id=args.gpu_id,
    )
    print(write_report(results, args.output))
    print(f"{len(results)} of {len(runs)} runs are finished, in {args.output}")
