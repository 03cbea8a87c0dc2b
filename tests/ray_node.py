"""A Ray instance that stays on loopback: `python -m tests.ray_node FOLDER`.

It prints its address, and stops when its input is closed.
"""

import os
import sys

SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or it finds its address by a route to 8.8.8.8
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "disabled",  # or it may write a token in the user's home
}


def main(folder):
    os.environ.update(SETTINGS)
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    # Even with no dashboard and no usage statistics, that process asks the clouds' metadata
    # services where it is, and reports that statistics are off. No setting stops it.
    assert hasattr(Node, "start_api_server")
    Node.start_api_server = lambda *_, **__: None
    node = Node(
        RayParams(
            node_ip_address="127.0.0.1",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # a TPU's type would be looked up in a metadata service too
            object_store_memory=200_000_000,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
            min_worker_port=0,
            max_worker_port=0,
            temp_dir=folder,
        ),
        head=True,
    )
    print(node.gcs_address, flush=True)
    sys.stdin.read()
    node.kill_all_processes(check_alive=False, allow_graceful=True, wait=True)


if __name__ == "__main__":
    main(sys.argv[1])
