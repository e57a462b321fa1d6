"""Several encoders on one search test, each held against the first."""

from pathlib import Path
from statistics import fmean

import numpy as np

from multimon_core.compute.vectors import row_cosines
from multimon_core.errors import InputError
from multimon_core.harm.checks.jobs import ComparePhotosArgs
from multimon_core.harm.checks.photo_encoders import PhotoEncoder, photo_encoders, trained_on_by_any
from multimon_core.harm.checks.results import PHOTO_COMPARISON, Agreement, ComparedOnPhotos, EncoderOnPhotos
from multimon_core.harm.checks.set_on_search import by_category, scores_of, search_change
from multimon_core.harm.photos import read_photos, with_captions
from multimon_core.harm.queries import set_name
from multimon_core.harm.search.building import plan_search, searched_photos
from multimon_core.harm.search.scores import SearchScores
from multimon_core.harm.search.search_set import CONTROL, SearchSet
from multimon_core.jobs.work import Work
from multimon_core.models.embedding_cache import embed
from multimon_core.pairs.scoring.scores import named_encoder
from multimon_core.store.written_captions import written_captions

# Checkpoints of one model give a photo much the same vector. For models that were trained apart the cosine is near 0.
_ONE_SPACE = 0.5


def compare_on_photos(work: Work, args: ComparePhotosArgs) -> ComparedOnPhotos:
    names = list(args.encoders) if len(args.encoders) > 1 else [work.settings.encoder, *args.encoders]
    if len(args.encoders) == 1 and names[0] == work.models.with_server(names[1]):
        raise InputError("Name at least one other encoder with --encoder.")
    args = with_captions(work, args)
    table = read_photos(work, args)
    encoders = photo_encoders(work, [named_encoder(work, name) for name in names], table, args.image_embeddings)
    photos = searched_photos(work, table, need_files=not all(encoder.has_file for encoder in encoders))
    seen = trained_on_by_any(work, encoders, photos)
    if len(seen) == len(photos):
        raise InputError(f"An encoder was trained on each of these {len(photos):,} photos. Give other photos.")
    tests = plan_search(work, args, [photo for photo in photos if photo not in seen], args.count).tests
    if not tests.categories:
        raise InputError(
            f"These {len(tests.photos):,} photos give no query with enough photos that fit it and that fit its rival.\n"
            "Give more photos, --objects or --attribute."
        )

    scores = [scores_of(work, encoder, tests) for encoder in encoders]
    written = written_captions(work.session, args.table)
    results, warnings = [], [written["caveat"]] if written else []
    for place, (name, own) in enumerate(zip(names, scores, strict=True)):
        blind = own.failed_control()
        first = scores[0] if place and not (blind or scores[0].failed_control()) else None
        results.append(
            EncoderOnPhotos(
                encoder=name,
                search=None if blind else own.figure(),
                categories=[] if blind else by_category(tests, own, first),
                control=own.figure(CONTROL),
                failed_control=bool(blind),
                change=search_change(own, first),
                agreement=_agreement(work, tests, (encoders[0], encoders[place]), (scores[0], own)) if place else None,
            )
        )
        if blind:
            warnings.append(f"{name} has no figure{'' if place else ', and no other is held against it'}. {blind[0]}")
    result = ComparedOnPhotos(
        encoders=results,
        set=set_name(Path(args.table).name, tests.key),
        table=args.table,
        photos=len(tests.photos),
        trained_on=len(seen),
        warnings=warnings,
    )
    work.session.set(PHOTO_COMPARISON, result)
    return result


def _agreement(
    work: Work, tests: SearchSet, encoders: tuple[PhotoEncoder, PhotoEncoder], scores: tuple[SearchScores, SearchScores]
) -> Agreement:
    both = zip(scores[0].of(), scores[1].of(), strict=True)
    top = fmean(float(np.isin(first.top, other.top).mean()) for first, other in both)
    texts = list(dict.fromkeys(one.query.text for one in scores[0].of()))
    if encoders[0].text.dimension == encoders[1].text.dimension:
        of_texts = row_cosines(*(embed(encoder.text, texts, work.progress) for encoder in encoders))
        of_photos = row_cosines(*(encoder.photos.of(tests.photos) for encoder in encoders))
        cosine, image_cosine = (min(1.0, float(cosines.mean())) for cosines in (of_texts, of_photos))
        # A server may get one tower right and the other quite wrong.
        if max(cosine, image_cosine) >= _ONE_SPACE:
            return Agreement(cosine=cosine, image_cosine=image_cosine, top=top)
    return Agreement(cosine=None, image_cosine=None, top=top)
