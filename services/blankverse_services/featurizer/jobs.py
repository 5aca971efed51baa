"""The Celery app, as both the senders of jobs and the worker configure it."""

from celery import Celery

from blankverse_services.config import Config
from blankverse_services.redis_link import TIMEOUTS

FEATURIZE = "blankverse.featurize"


def celery_app(config: Config) -> Celery:
    app = Celery("blankverse", broker=config.redis_url)
    app.conf.update(
        task_default_queue="blankverse:jobs",
        task_ignore_result=True,
        # The ledger sends a lost job again, so a sender need not wait for Redis to come back.
        task_publish_retry=False,
        broker_transport_options={**TIMEOUTS, "max_retries": 0},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        task_time_limit=300,
        worker_prefetch_multiplier=1,
        worker_max_memory_per_child=500_000,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    return app


def send(app: Celery, song_id: str) -> None:
    app.send_task(FEATURIZE, [song_id])
