"""Time the CONSEQUENCE authors' code on one split. `sequences_speed` runs this file in the peer's own environment."""

import json
import sys
import time

from prolothar_common.models.dataset import TargetSequenceDataset
from prolothar_common.models.dataset.instance import TargetSequenceInstance
from prolothar_rule_mining.rule_miner.data_to_sequence.consequence import ConSequence


def main() -> None:
    job = json.load(sys.stdin)
    dataset = TargetSequenceDataset(job["categorical"], job["numerical"])
    for number, (attributes, sequence) in enumerate(zip(job["training"], job["sequences"], strict=True)):
        dataset.add_instance(TargetSequenceInstance(number, attributes, sequence))
    start = time.process_time()
    model = ConSequence().mine_rules(dataset)
    seconds = time.process_time() - start
    predicted = [list(model.execute(TargetSequenceInstance(0, attributes, []))) for attributes in job["test"]]
    print(json.dumps({"seconds": seconds, "predicted": predicted}))


if __name__ == "__main__":
    main()
