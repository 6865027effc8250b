"""A git repository whose benchmark prints the time that each commit has written down."""

SCRIPT = '#!/bin/sh\n. "$(dirname "$0")/{times}"\necho "Time: $((TIME * $1)) ms"\n'
SPEC = 'name: b\nfile: b.sh\nrun: "{file} {N}"\nmeasure: lines\nparams:\n- {$N: [1, 2]}\n'


class Repository:
    def __init__(self, kb, folder="."):
        self.kb = kb
        self.folder = folder
        self.dir = kb.dir / folder
        self.dir.mkdir(exist_ok=True)
        kb.env.update(GIT_CONFIG_GLOBAL="/dev/null", GIT_CONFIG_NOSYSTEM="1", TZ="UTC")
        for role in ("AUTHOR", "COMMITTER"):
            kb.env[f"GIT_{role}_NAME"] = "test"
            kb.env[f"GIT_{role}_EMAIL"] = "test@example.invalid"
            kb.env[f"GIT_{role}_DATE"] = "2025-03-14T12:00:00Z"
        self.git("init", "-b", "main")

    def git(self, *args):
        command = ("git", "-c", "protocol.file.allow=always", *args)
        return self.kb.run(*command, cwd=self.dir).stdout.strip()

    def write(self, files):
        for name, text in files.items():
            self.kb.write(f"{self.folder}/{name}", text)

    def commit(self, subject, files):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def start(self, time=100, times="times.sh"):
        files = {"b.sh": SCRIPT.format(times=times), "b.yaml": SPEC, "times.sh": f"TIME={time}\n"}
        return self.commit("start", files)

    def step(self, time):
        """With a time of None, the benchmark fails."""
        return self.commit(f"take {time}", {"times.sh": f"TIME={time}\n" if time else "exit 1\n"})

    def snapshot(self):
        """Every file and folder, .git included, with its time of change."""
        return {path: path.lstat().st_mtime_ns for path in self.dir.rglob("*")}
