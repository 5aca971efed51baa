"""What a gateway tells Prometheus. No label ever holds a user's words."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.125, 0.25, 0.5, 1, 4, 16, 64)

CALLS = Counter("blankverse_calls", "Calls that have ended.", ["method", "code"])
CALL_SECONDS = Histogram("blankverse_call_seconds", "Time in a call.", ["method"], buckets=_SECONDS)
STAGE_SECONDS = Histogram(
    "blankverse_stage_seconds", "Time in one part of a call.", ["stage"], buckets=_SECONDS
)
CACHE = Counter(
    "blankverse_song_cache", "Look-ups of uploads and song vectors.", ["kind", "result"]
)
MODEL = Gauge("blankverse_model", "1 for the model in service.", ["fingerprint"])
PART_UP = Gauge("blankverse_part_up", "Whether a part answered its last real request.", ["part"])
WAITING_SONGS = Gauge("blankverse_waiting_songs", "Songs that are queued or being featurized.")
