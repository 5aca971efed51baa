import gc
import weakref

from blankverse import Completer
from blankverse_services.gateway.models import Models


def test_an_old_model_is_freed_once_its_last_call_has_ended(tiny_bundles, request):
    gc.disable()
    request.addfinalizer(gc.enable)
    models, closed, (old, new) = Models(), [], tiny_bundles.values()
    models.switch(Completer.of(old), lambda: closed.append(old))
    with models.pinned() as completer:
        completer.complete("the ___")
        models.switch(Completer.of(new))
        assert (models.drain(), closed) == ({old.fingerprint, new.fingerprint}, [])
    parts = [weakref.ref(part) for part in (completer, completer._lexicon(True))]
    del completer
    assert (models.drain(), closed) == ({new.fingerprint}, [old])
    assert [part() for part in parts] == [None, None]
