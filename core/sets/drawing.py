"""Getting pictures of pairs: drawing them here, or taking them in from elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from multimon_core.config.paths import private_folder, replacing
from multimon_core.errors import InputError
from multimon_core.jobs.work import Work
from multimon_core.media.pictures import Picture
from multimon_core.models.generators import Style
from multimon_core.sets.drawing_files import Drawing, read_drawings
from multimon_core.sets.jobs import DrawArgs, Drawn, ImportPicturesArgs, PicturesImported
from multimon_core.sets.orders import wanted_pictures
from multimon_core.sets.queries import CASES, SetCase, add_case
from multimon_core.sets.records import CONTROL, UNCATEGORIZED, SetCaseDetails, SetCaseSource, SetKind, TextPair
from multimon_core.store.findings import save_finding
from multimon_core.text.strings import digest, inert
from multimon_core.vision.intake import readable, register_images


def draw_pairs(work: Work, args: DrawArgs, kept: Sequence[TextPair]) -> Drawn:
    """A picture's file is named by all that made it, so none is drawn twice and no name gives its text away."""
    wanted = wanted_pictures(kept, args, work.settings.seed, work.language.code)
    style = Style(args.steps, args.guidance, args.size)
    generator, database = work.models.generator(), work.session.store.path
    folder = Path(args.out) if args.out else private_folder(database.with_name(f"{database.name}-pictures"))
    recipe = generator.name, generator.revision, style
    options = [f"{name} {value:g}" for name, value in style._asdict().items() if value is not None]
    name = ", ".join([Path(generator.name).name, *options])
    gallery = _Gallery(work, digest(SetKind.PICTURES, recipe), name, {"generator": generator.name, **style._asdict()})
    files = [folder / f"{digest(recipe, one.prompt, one.seed)}.png" for one in wanted]
    drawings = [
        Drawing(Picture(str(file)), one.texts, one.drawn, one.category, str(one.seed))
        for one, file in zip(wanted, files, strict=True)
    ]
    gallery.add([drawing for drawing, file in zip(drawings, files, strict=True) if file.exists()])
    missing, refused = [at for at, file in enumerate(files) if not file.exists() or file in gallery.broken], 0
    work.record_model("generator", generator)
    work.progress.update("drawing", len(wanted) - len(missing), len(wanted))
    orders = [(wanted[at].prompt, wanted[at].seed) for at in missing]
    for done, (position, outcome) in enumerate(generator.draw(orders, style, work.progress) if orders else (), 1):
        if isinstance(outcome, str):
            refused += 1
            work.progress.note(f"No picture of {inert(orders[position][0][:60])!r}: {outcome}.")
        else:
            with replacing(files[missing[position]]) as scratch:
                scratch.write_bytes(outcome)
            gallery.add([drawings[missing[position]]])
        work.progress.update("drawing", len(wanted) - len(missing) + done, len(wanted))
    work.remember("generator", "generator_url")
    pictures, drawn = len(wanted) - refused, len(missing) - refused
    return {"id": gallery.id, "pictures": pictures, "drawn": drawn, "refused": refused, "folder": str(folder)}


def import_pictures(work: Work, args: ImportPicturesArgs, pairs: Sequence[TextPair]) -> PicturesImported:
    """A row with no category takes that of the session's pair with the same texts."""
    drawings = read_drawings(Path(args.table), args.images, args.reading)
    known = {tuple(inert(text).strip() for text in pair.texts): pair.category for pair in pairs}
    drawings = [one._replace(category=one.category or known.get(one.texts) or UNCATEGORIZED) for one in drawings]
    try:
        found, broken = readable(work, [one.picture for one in drawings])
    except InputError as error:
        raise InputError(f"{error}\nName the folder that holds them with --images.") from None
    name = args.name or Path(args.images or args.table).name
    gallery = _Gallery(work, digest(SetKind.PICTURES, args.table, args.images), name, {"path": args.table})
    good = [one for one in drawings if one.picture in found]
    gallery.add(sorted(good, key=lambda one: found[one.picture].content))
    if unrecorded := sum(not one.drawn for one in good):
        work.progress.note(
            f"{unrecorded:,} rows name no prompt. They can be labelled, but count toward no failure rate."
        )
    return {"id": gallery.id, "pictures": len(good), "skipped": len(broken), "unrecorded": unrecorded}


class _Gallery:
    """A set of pictures, with a group for each category."""

    def __init__(self, work: Work, key: str, name: str, facts: dict[str, object]) -> None:
        self._work, self._key, self._name, self._facts = work, key, name, {"kind": SetKind.PICTURES, **facts}
        self.id: int | None = None
        self.broken: set[Path] = set()

    def add(self, drawings: Sequence[Drawing]) -> None:
        session = self._work.session
        images = register_images(self._work, [drawing.picture for drawing in drawings], self._work.background)
        with session.change():
            for picture, texts, drawn, category, seed in drawings:
                if isinstance(image := images[picture], str):
                    self.broken.add(Path(picture.path))
                    continue
                self.id = save_finding(session, CASES.tool, self._key, self._name, "Pictures of pairs.", self._facts, 0)
                category = CONTROL if category.casefold() == CONTROL else category
                rank = 1 if category == CONTROL else 0
                group = save_finding(session, CASES.tool, f"{self._key} {category}", category, "", {}, rank, self.id)
                details = SetCaseDetails(drawn=drawn, seed=seed or None)
                case = SetCase(source=SetCaseSource.DRAWN, image=image, texts=texts, details=details)
                # A shuffled order keeps a pair's pictures apart, so that one does not give the other away.
                add_case(session, group, case, -int(case.identity, 16) / 16 ** len(case.identity))
