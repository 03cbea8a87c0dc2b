"""A workshop's room: the `voting`, its `presenter`, and the page on people's `phone`s."""
