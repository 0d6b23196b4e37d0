"""The real model, downloaded by name, and what is said when it cannot be had."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from satisfice.claims import evaluate_evidence, load_judge
from satisfice.inputs.errors import InputError

pytest.importorskip("tokenizers")

CLAIM = "Nordbank is the new owner of Fintra"
PAGE = {"url": "https://a.gov/a", "content": "Nordbank completed its purchase of Fintra on Monday."}
SHIPS = "Ships pass the harbour wall on their way north, as they have for years. "
PAIRS = [
    ("Acme bought Globex.", "Globex has a new owner."),
    ("Zoë's café in Kraków opened in May 2019.", "The café is in Poland."),
    (f"The tower is old. {SHIPS * 14}It may close in June.", "The tower is shut in the summer."),
]
# What transformers 5.17 gives for the pairs, with PyTorch in float32.
REFERENCE = {
    None: [0.9888, 0.0011, 0.9653, 0.0024, 0.9441, 0.0172],
    "cross-encoder/nli-MiniLM2-L6-H768": [0.9852, 0.0026, 0.4292, 0.1193, 0.0063, 0.1553],
}
LABELS = {"0": "entailment", "1": "neutral", "2": "contradiction"}


@pytest.fixture(scope="module")
def judge(slow):
    return load_judge()


@pytest.mark.parametrize("name", REFERENCE)
def test_the_forward_pass_agrees_with_transformers(judge, name):
    scores = (load_judge(name) if name else judge)(PAIRS)
    assert [number for row in scores for number in row] == pytest.approx(REFERENCE[name], abs=1e-3)


def test_a_pair_is_never_cut_short_nor_changed_by_its_neighbours(judge):
    too_long = ("Acme bought Globex. " + SHIPS * 60 + "That is a lie.", PAIRS[0][1])
    scores = judge([too_long, PAIRS[1], PAIRS[0]])
    assert scores[0] == (0, 0)
    assert scores[2] == pytest.approx(judge(PAIRS[:1])[0], abs=1e-5)


def test_the_same_input_gives_the_same_bundle(judge):
    claims = [CLAIM, "Nordbank abandoned its purchase of Fintra", "Fintra is in Oslo"]
    first, second = (evaluate_evidence([PAGE], claims, "", "2026-01-02", judge=judge) for _ in "ab")
    assert [it["finding"] for it in first["claims"]] == ["supported", "refuted", "unverifiable"]
    assert {**first, "packet_id": ""} == {**second, "packet_id": ""}


def test_probes(judge):
    def supported(paths, labels):
        lines = (line for path in paths for line in path.read_text(encoding="utf-8").splitlines())
        probes = [[*line.split(" | "), None] for line in lines if line[:2] in labels]
        requests = (([{**PAGE, "content": p[2], "title": p[3]}], [p[1]], "") for p in probes)
        bundles = (evaluate_evidence(*request, judge=judge) for request in requests)
        return sum(bundle["overall_verdict"] == "verified" for bundle in bundles)

    here, traps = Path(__file__).parent, ("N ", "U ", "R ", "r ")
    assert supported(here.parent.glob("probes*.txt"), traps) < 10
    assert supported([here / "paraphrases.txt"], traps) <= 2
    assert supported([here / "paraphrases.txt"], ["s "]) >= 15


def test_the_command_checks_an_answer_against_a_folder_with_no_network(judge, cli, repo):
    folder = repo / "examples/claims"
    asked = ("verify", folder / "handbook", "--answer", folder / "answer.md", "--judge")
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    findings = [it["finding"][0] for it in json.loads(cli(*asked, env=offline).stdout)["claims"]]
    assert "".join(findings) == "sssrsrussu"
    text = " ".join(cli(*asked, "--text").stdout.split())
    assert "Sentences: 6 supported, 2 refuted, 2 unverifiable." in text
    assert 'warranty.md supports (model, 0.99): "Every Acme kettle carries' in text


@pytest.mark.parametrize("cut", [{"HF_HUB_OFFLINE": "1"}, {"HF_ENDPOINT": "http://127.0.0.1:9"}])
def test_with_no_network_it_says_what_to_do(cli, repo, cut, request):
    if "HF_ENDPOINT" in cut:
        request.getfixturevalue("slow")  # the hub's client tries again for a while
    empty = {"HF_HUB_CACHE": str(Path("empty").absolute()), "NO_PROXY": "127.0.0.1"}
    asked = ("verify", repo / "examples/claims/handbook", "--claim", CLAIM, "--judge")
    done = cli(*asked, expect=2, env={**os.environ, **empty, **cut})
    assert "could not be downloaded" in done.stderr and "folder that holds" in done.stderr
    assert done.stdout == ""


def test_without_the_extra_it_says_how_to_install_it(repo):
    code = "import sys; sys.modules['tokenizers'] = None; import satisfice.cli as c; exit(c.main())"
    asked = ["verify", str(repo / "examples/claims/handbook"), "--claim", CLAIM, "--judge"]
    done = subprocess.run([sys.executable, "-c", code, *asked], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.strip().endswith('pip install "satisfice[nli]"')


def test_a_model_of_another_task_is_refused_before_its_weights_are_fetched(slow):
    with pytest.raises(InputError, match="not an entailment model"):
        load_judge("distilbert/distilbert-base-uncased-finetuned-sst-2-english")


@pytest.mark.parametrize(
    ("config", "files", "message"),
    [
        ({"id2label": {"0": "LABEL_0", "1": "LABEL_1"}}, [], "not an entailment model"),
        ([], [], "not an entailment model"),
        ({"id2label": LABELS, "model_type": "t5"}, [], "only DeBERTa-v3, RoBERTa and BERT"),
        ({"id2label": LABELS, "model_type": "bert"}, ["tokenizer.json"], "no model.safetensors"),
        (
            {"id2label": LABELS, "model_type": "bert"},
            ["tokenizer.json", "model.safetensors"],
            "damaged",
        ),
    ],
)
def test_a_folder_with_no_usable_model_is_refused(config, files, message):
    Path("config.json").write_text(json.dumps(config))
    for name in files:
        Path(name).write_text("half a download")
    with pytest.raises(InputError, match=message):
        load_judge(Path.cwd())


def test_a_mistyped_folder_is_refused():
    with pytest.raises(InputError, match="no such folder"):
        load_judge("./models/nli/base")
