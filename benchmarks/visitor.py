"""A workshop's visitor without a browser, who asks of the server what one would."""

import time

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


class Visitor:
    """Speaks Streamlit's protocol on the Review page."""

    def __init__(self, address):
        stream = f"{address.replace('http', 'ws')}/_stcore/stream"
        self.socket = connect(stream, max_size=None, proxy=None, ping_interval=None)
        self.buttons = {}
        self.press(None)

    def press(self, label):
        """Press a button, or with None open the page, and wait until the page is whole."""
        asked = BackMsg()
        asked.rerun_script.page_name = "review"
        if label:
            asked.rerun_script.widget_states.widgets.add(id=self.buttons[label], trigger_value=True)
        self.socket.send(asked.SerializeToString())
        while True:
            told = ForwardMsg.FromString(self.socket.recv())
            if (button := told.delta.new_element.button).id:
                self.buttons[button.label] = button.id
            if told.HasField("script_finished") and told.script_finished == 0:
                return

    def review(self, label, start, every, stopping):
        """Decide a post every so many seconds until told to stop, and say how many."""
        decided, due = 0, time.monotonic() + start
        while not stopping.wait(max(due - time.monotonic(), 0)):
            before = self.buttons[label]
            self.press(label)
            assert self.buttons[label] != before, "the next post didn't come"
            decided, due = decided + 1, due + every
        return decided
