"""Keep track of the batches that several workers share."""

from collections import deque
from dataclasses import dataclass, field, replace

from study.search.orders import Order, Piece


@dataclass
class _Shared:
    whole: Order
    n_pieces: int
    made: dict[int, bytes] = field(default_factory=dict)


class Pieces:
    """Cuts orders into pieces, and once all of one order's are made, offers the order that joins them.

    Attributes
    ----------
    waiting
        The pieces and joins that no worker has yet.
    """

    def __init__(self) -> None:
        self.waiting: deque[Order] = deque()
        self._shared: dict[str, _Shared] = {}  # by the name of the batch

    def cut(self, whole: Order, n_pieces: int) -> None:
        """Offer an order in that many pieces."""
        self._shared[whole.batch.name] = _Shared(whole, n_pieces)
        self.waiting.extend(replace(whole, stopping=None, piece=Piece(number, n_pieces)) for number in range(n_pieces))

    def accept(self, order: Order, made: bytes) -> None:
        """Take a finished piece. It is of no use if another piece of its batch was given up."""
        assert order.piece is not None
        shared = self._shared.get(order.batch.name)
        if shared is None:
            return
        shared.made[order.piece.number] = made
        if len(shared.made) == shared.n_pieces:
            del self._shared[order.batch.name]
            in_order = tuple(shared.made[number] for number in range(shared.n_pieces))
            self.waiting.appendleft(replace(shared.whole, stored={}, made_pieces=in_order))

    def drop(self, order: Order) -> bool:
        """Give up the batch of a piece, and tell whether that is news."""
        return self._shared.pop(order.batch.name, None) is not None
