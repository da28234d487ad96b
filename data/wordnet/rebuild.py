"""Rebuilds this folder from nltk's copy of WordNet 3.0:  python data/wordnet/rebuild.py NLTK_DATA/corpora/wordnet

Get that copy from conda-forge (`nltk_data`) or with `nltk.download("wordnet")`, unzipped. Debian's copy has other
offsets. The glosses are blanked, not removed, because a synset's id is its position in the file.
"""

import json
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from procmine.matching.markov.wordnet import open_wordnet

FOLDER = Path(__file__).resolve().parent


def concept_counts(wordnet, sense_index: str) -> dict[str, dict[int, int]]:
    """How often each concept or one below it was tagged, plus one a concept, in the form that nltk calls `ic`."""
    tagged = Counter()
    for line in sense_index.splitlines():
        key, offset, _, count = line.split()
        tagged[{"1": "n", "2": "v"}.get(key.partition("%")[2][0]), int(offset)] += int(count)
    counts = {"n": Counter(), "v": Counter()}
    for word_class, totals in counts.items():
        for concept in wordnet.all_synsets(word_class):
            above = {ancestor.offset() for path in concept.hypernym_paths() for ancestor in path}
            for offset in [0, *sorted(above)]:  # Offset 0 holds the total.
                totals[offset] += tagged[word_class, concept.offset()] + 1
    return counts


def antonyms(wordnet) -> list[str]:
    """The opposite verbs and adjectives, in senses that occur in WordNet's tagged texts."""
    pairs = {
        " ".join(sorted([lemma.name().lower(), opposite.name().lower()]))
        for word_class in "va"
        for concept in wordnet.all_synsets(word_class)
        for lemma in concept.lemmas()
        for opposite in lemma.antonyms()
        if lemma.count() and (lemma.name() + opposite.name()).isalpha()
    }
    return sorted(pairs)


def add_to(archive: Path, name: str, content: bytes) -> None:
    with ZipFile(archive, "a") as opened:
        opened.writestr(ZipInfo(f"wordnet/{name}"), content, ZIP_DEFLATED, 9)


def main(original: Path) -> None:
    archive = FOLDER / "wordnet.zip"
    archive.unlink(missing_ok=True)
    for file in sorted(original.iterdir()):
        if file.stem == "data":
            add_to(archive, file.name, re.sub(rb"(?<=\|).*", lambda gloss: b" " * len(gloss[0]), file.read_bytes()))
        elif file.name != "index.sense":
            add_to(archive, file.name, file.read_bytes())
    wordnet = open_wordnet(archive)
    counts = concept_counts(wordnet, (original / "index.sense").read_text(encoding="utf-8"))
    add_to(archive, "counts.json", json.dumps(counts, separators=(",", ":"), sort_keys=True).encode())
    (FOLDER / "antonyms.txt").write_text("\n".join(antonyms(wordnet)) + "\n", encoding="utf-8")
    shutil.copyfile(original / "LICENSE", FOLDER / "LICENSE")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
