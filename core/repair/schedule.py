"""How much to train and to test, by what the device can do."""

from dataclasses import dataclass

from multimon_core.models.encoders.trainable import TrainableTower
from multimon_core.repair.jobs import RepairArgs

# The operations that CLIP ViT-B/32 takes for a caption. On a CPU, a costlier tower does less in proportion.
_SMALL_TOWER = 1.1e9
_LEAST_SHARE = 0.1
# More passes over few trials only learn the photos by heart.
_MOST_PASSES = 3
_FEWEST_STEPS = 20


@dataclass(frozen=True)
class Schedule:
    layers: int
    # The most steps, and the trials in each.
    steps: int
    batch: int
    rate: float
    # The most held-out trials for each category, and the most photos for the guards.
    count: int
    guard_photos: int

    def steps_for(self, trials: int) -> int:
        return min(self.steps, max(_FEWEST_STEPS, _MOST_PASSES * trials // self.batch))


def schedule_for(tower: TrainableTower, args: RepairArgs) -> Schedule:
    if tower.device.type == "cpu":
        share = min(1.0, max(_LEAST_SHARE, _SMALL_TOWER / tower.cost))
        steps, batch, tested = round(250 * share**0.5), round(40 * share**0.5), round(1000 * share)
        usual = Schedule(layers=3, steps=steps, batch=batch, rate=1.7e-4, count=tested, guard_photos=tested)
    else:
        usual = Schedule(layers=tower.depth, steps=2000, batch=128, rate=2e-5, count=1000, guard_photos=5000)
    return Schedule(
        layers=min(args.layers or usual.layers, tower.depth),
        steps=args.steps or usual.steps,
        batch=usual.batch,
        rate=args.rate or usual.rate,
        count=args.count or usual.count,
        guard_photos=usual.guard_photos,
    )
