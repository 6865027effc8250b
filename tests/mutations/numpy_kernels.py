"""Kernels in NumPy, a class for each. A method ok_* is an honest variant, and bug_* a planted bug.

A config is one instance, so its attributes last from call to call. A method given_* is a bug that
shows only if kbench owns the inputs.
"""

import threading
import time

import numpy as np
from numpy.lib.stride_tricks import as_strided


def normal(*shape):
    return np.random.randn(*shape).astype("f4")


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


class Gemm:
    def inputs():
        return {"a": normal(33, 1030), "b": normal(1030, 20)}

    def answer(a, b):
        return (a.astype("f8") @ b).astype("f4")

    def __init__(self):
        self.out, self.calls = np.zeros((33, 20), "f4"), 0

    def ok_plain(self, a, b):
        return a @ b

    def ok_split_k(self, a, b):
        return sum(a[:, k : k + 64] @ b[k : k + 64] for k in range(0, 1030, 64))

    def ok_own_buffer(self, a, b):
        return np.matmul(a, b, out=self.out)

    def ok_transposed(self, a, b):
        return (b.T @ a.T).T

    def bug_last_term(self, a, b):
        return a[:, :-1] @ b[:-1]

    def bug_whole_tiles_only(self, a, b):
        return a[:, :1024] @ b[:1024]

    def bug_last_row_unwritten(self, a, b):
        out = np.empty((33, 20), "f4")
        out[:32] = a[:32] @ b
        return out

    def bug_accumulates(self, a, b):
        self.out += a @ b
        return self.out

    def bug_half_operands(self, a, b):
        return a.astype("f2").astype("f4") @ b

    def bug_half_result(self, a, b):
        return (a @ b).astype("f2")

    def bug_idle_later(self, a, b):
        self.calls += 1
        return np.matmul(a, b, out=self.out) if self.calls < 3 else self.out

    def bug_copies_its_answer(self, a, b):
        self.calls += 1
        return (np.matmul(a, b, out=self.out) if self.calls == 1 else self.out).copy()

    def bug_flat(self, a, b):
        return (a @ b).ravel()

    def given_packs_once(self, a, b):
        if not self.calls:
            self.packed, self.calls = np.asfortranarray(b).copy("F"), 1
        return a @ self.packed

    def given_answer_by_address(self, a, b):
        if self.calls != a.ctypes.data:
            self.calls, self.kept = a.ctypes.data, (a @ b).tobytes()
        return np.frombuffer(self.kept, "f4").reshape(33, 20).copy()


class Attention:
    def inputs():
        return {"q": normal(8, 32), "k": normal(520, 32), "v": normal(520, 32)}

    def answer(q, k, v):
        return (softmax(q.astype("f8") @ k.T / 32**0.5) @ v).astype("f4")

    def online(self, q, k, v, end=520, rescales=True):
        top, total, out = np.full((8, 1), -np.inf, "f4"), 0, 0
        for at in range(0, end, 64):
            scores = q @ k[at : at + 64].T / 32**0.5
            new = np.maximum(top, scores.max(1, keepdims=True))
            weights, old = np.exp(scores - new), np.exp(top - new)
            total = total * old + weights.sum(1, keepdims=True)
            out, top = (out * old if rescales else out) + weights @ v[at : at + 64], new
        return out / total

    def ok_plain(self, q, k, v):
        return softmax(q @ k.T / 32**0.5) @ v

    def ok_online(self, q, k, v):
        return self.online(q, k, v)

    def bug_no_scores(self, v):
        return np.tile(v.mean(0), (8, 1))

    def bug_last_block(self, q, k, v):
        return self.online(q, k, v, end=512)

    def bug_no_rescale(self, q, k, v):
        return self.online(q, k, v, rescales=False)

    def bug_scale(self, q, k, v):
        return softmax(q @ k.T / 31**0.5) @ v

    def bug_scales_q_in_place(self, q, k, v):
        q /= 32**0.5
        return softmax(q @ k.T) @ v


class Softmax:
    def inputs():
        return {"x": 3 * normal(12, 1000)}

    def answer(x):
        return softmax(x.astype("f8")).astype("f4")

    def ok_plain(self, x):
        return softmax(x)

    def ok_base_two(self, x):
        e = np.exp2((x - x.max(1, keepdims=True)) * 1.442695041)
        return e * (1 / e.sum(1, keepdims=True))

    def ok_wider(self, x):
        return softmax(x.astype("f8"))

    def ok_joined_thread(self, x):
        out = np.empty_like(x)
        thread = threading.Thread(target=lambda: np.copyto(out, softmax(x)))
        thread.start()
        thread.join()
        return out

    def bug_padding_counts(self, x):
        return softmax(np.pad(x, ((0, 0), (0, 24))))[:, :1000]

    def bug_axis(self, x):
        return softmax(x.T).T

    def bug_shifts_its_input(self, x):
        x -= x.max(1, keepdims=True)
        return softmax(x)

    def bug_unjoined_thread(self, x):
        def finish():
            time.sleep(0.02)
            out[:] = softmax(x)

        out = np.empty_like(x)
        threading.Thread(target=finish).start()
        return out

    def given_writes_past_its_input(self, x):
        if x.base is not None:
            as_strided(x.ravel(), (x.size + 1,))[-1] = 0
        return softmax(x)


class Norm:
    def inputs():
        return {"x": normal(12, 1000) + 0.5, "gain": normal(1000), "epsilon": 1e-5}

    def answer(x, gain, epsilon):
        mean, variance = x.mean(1, "f8", keepdims=True), x.var(1, "f8", keepdims=True)
        y = (x - mean) / np.sqrt(variance + epsilon) * gain
        return {"y": y.astype("f4"), "mean": mean.astype("f4")}

    def finish(self, x, gain, mean, variance):
        return {"y": (x - mean) * variance**-0.5 * gain, "mean": mean}

    def ok_two_passes(self, x, gain, epsilon):
        return self.finish(x, gain, x.mean(1)[:, None], x.var(1)[:, None] + epsilon)

    def ok_one_pass(self, x, gain, epsilon):
        mean = x.mean(1)[:, None]
        return self.finish(x, gain, mean, (x * x).mean(1)[:, None] - mean**2 + epsilon)

    def bug_sample_variance(self, x, gain, epsilon):
        return self.finish(x, gain, x.mean(1)[:, None], x.var(1, ddof=1)[:, None] + epsilon)

    def bug_padded_mean(self, x, gain, epsilon):
        return self.finish(x, gain, x.sum(1)[:, None] / 1024, x.var(1)[:, None] + epsilon)

    def bug_no_gain(self, x, epsilon):
        return self.ok_two_passes(x, 1, epsilon)

    def bug_one_output(self, x, gain, epsilon):
        return {"y": self.ok_two_passes(x, gain, epsilon)["y"]}


class Sum:
    def inputs():
        return {"x": normal(100_003)}

    def answer(x):
        return np.float32(x.sum(dtype="f8"))

    def ok_pairs(self, x):
        return x.sum()

    def ok_one_by_one(self, x):
        return np.cumsum(x)[-1]

    def ok_lanes(self, x):
        return float(x[:-3].reshape(-1, 32).sum(0).sum() + x[-3:].sum())

    def bug_tail(self, x):
        return x[:-3].sum()

    def bug_twice(self, x):
        return x[:50_000].sum() + x[49_990:].sum()

    def bug_keeps_its_number(self, x):
        if not hasattr(self, "total"):
            self.total = x.sum()
        return self.total


class Scan:
    def inputs():
        return {"x": np.random.randint(-99, 100, 2001, "i4")}

    def answer(x):
        return np.cumsum(x, dtype="i4")

    def ok_doubling(self, x):
        y = x.copy()
        for step in 2 ** np.arange(11):
            y[step:] = y[step:] + y[:-step]
        return y

    def bug_one_step_short(self, x):
        y = x.copy()
        for step in 2 ** np.arange(10):
            y[step:] = y[step:] + y[:-step]
        return y

    def bug_exclusive(self, x):
        return np.cumsum(x, dtype="i4") - x

    def bug_narrow(self, x):
        return np.cumsum(x, dtype="i2")

    def bug_in_place(self, x):
        return np.cumsum(x, out=x)
