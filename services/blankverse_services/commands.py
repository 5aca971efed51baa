"""The subcommands that run services. Each imports only what its own extra installs."""

import argparse
import os

from blankverse.cli.options import Run, add_model_flag
from blankverse.model.bundle import Bundle
from blankverse_services.config import Config, start_logging, yield_to_event_loop

_EPILOG = "Other settings are environment variables: see docs/deployment.md."


def serve(parser: argparse.ArgumentParser) -> Run:
    from blankverse_services.gateway.server import run_embedded

    add_model_flag(parser)
    _add_address(parser)
    return lambda arguments: run_embedded(_config(arguments), Bundle(arguments.model))


def gateway(parser: argparse.ArgumentParser) -> Run:
    from blankverse_services.gateway.server import run_gateway

    _add_address(parser)
    return lambda arguments: run_gateway(_config(arguments))


def featurizer(parser: argparse.ArgumentParser) -> Run:
    from blankverse_services.scratch import scratch_folder

    def run(arguments: argparse.Namespace) -> None:
        config = _config(arguments)
        yield_to_event_loop()
        with scratch_folder("featurizer") as folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
            from blankverse_services.songs import worker

            worker.run(config)

    parser.epilog = _EPILOG
    return run


def encoder(parser: argparse.ArgumentParser) -> Run:
    from blankverse_services.encoder import launcher

    parser.epilog = _EPILOG
    return lambda arguments: launcher.run(_config(arguments))


def publish(parser: argparse.ArgumentParser) -> Run:
    parser.epilog = _EPILOG
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "bundle", nargs="?", help="default: the one last published, or at first the shipped one"
    )
    which.add_argument("--back", action="store_true", help="return to the model before this one")
    parser.add_argument(
        "--without-audio", action="store_true", help="accept a model that has no audio part"
    )
    return _publish


def _publish(arguments: argparse.Namespace) -> None:
    from blankverse_services.rollout.publish import publish

    start_logging()
    config, bundle = Config.of_stack(), Bundle(arguments.bundle) if arguments.bundle else None
    pointer = publish(config, bundle, back=arguments.back, without_audio=arguments.without_audio)
    print(f"The model {pointer.current} is in service.")


def _add_address(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("--host", help="default: 127.0.0.1; any other needs an API key")
    parser.add_argument(
        "--port", dest="http_port", type=int, metavar="PORT", help="the page's; default: 8765"
    )
    parser.add_argument("--grpc-port", type=int, metavar="PORT", help="default: 50051")


def _config(arguments: argparse.Namespace) -> Config:
    start_logging()
    return Config.from_environment(**vars(arguments))
