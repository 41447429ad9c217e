package tools

import "encoding/json"

// These words are all that the model knows of its tools. They say when to use
// each, what comes back, and what to do when a call fails.

func readSpec() Spec {
	return Spec{
		Name: "read",
		Description: `Read a file: text, an image or a PDF. Given a folder, list it.

- Text comes back with each line's number and a tab in front. That prefix is not part of the file.
- One call gives up to 2000 lines and says where to go on. Read an ordinary source file whole. For a big log, search it first and read round the matches, or give a negative offset to read its end.
- You see an image or PDF exactly as if the user had attached it. For a PDF, offset and limit count pages and give their text, which also works on one too large to be shown.
- When you know of several files that you need, read them all in the same step.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"path":{"type":"string","description":"Relative to the project, or absolute."},` +
			`"offset":{"type":"integer","description":"The first line or page, counted from 1. -100 starts 100 from the end."},` +
			`"limit":{"type":"integer","description":"How many lines or pages."}` +
			`},"required":["path"],"additionalProperties":false}`),
	}
}

func writeSpec() Spec {
	return Spec{
		Name: "write",
		Description: `Create a file, or replace all of one. Missing folders are created.

- To change part of a file use edit, which is quicker and cannot drop anything by accident.
- Read a file before replacing it. It keeps its permissions, encoding and line endings.
- Give the complete content, never a placeholder such as "rest unchanged".`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"path":{"type":"string","description":"Relative to the project, or absolute."},` +
			`"content":{"type":"string","description":"The whole file."}` +
			`},"required":["path","content"],"additionalProperties":false}`),
	}
}

func editSpec() Spec {
	return Spec{
		Name: "edit",
		Description: `Replace an exact piece of text in a file.

- Read the file first and copy old from it exactly, with its indentation but without the line-number prefix. Write plain newlines; the file's own line endings are kept.
- old must occur exactly once. Keep it short, adding only enough neighbouring lines to make it unique, or set all to replace every occurrence.
- To insert, repeat a neighbouring line in both old and new. To delete, leave new empty.
- A call either applies completely or changes nothing, so there is no need to read the file again to check. Several edits in one step are applied in order.
- If the file has changed since you read it, the call fails: read it again, and keep the changes that you find.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"path":{"type":"string","description":"Relative to the project, or absolute."},` +
			`"old":{"type":"string","description":"The text to replace, exactly as it is in the file."},` +
			`"new":{"type":"string","description":"The text to put in its place."},` +
			`"all":{"type":"boolean","description":"Replace every occurrence."}` +
			`},"required":["path","old","new"],"additionalProperties":false}`),
	}
}

func searchSpec() Spec {
	return Spec{
		Name: "search",
		Description: `Find lines by a regular expression, or files by name. Use it in place of grep, find and ls -R: it is fast and needs no approval.

- With pattern, it gives the matching lines and their numbers, grouped by file. Without, it lists the files.
- Patterns are RE2, matched within one line, and case-sensitive unless they start with (?i). Put a backslash before a literal ( [ { . * + ? or |. Look for several names at once with a|b.
- It skips binary files and what .gitignore names. To look in an ignored folder, give that folder as path.
- Results are sorted by path and stop at 200 lines or 500 files; narrow with path or glob to see the rest.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"pattern":{"type":"string","description":"A regular expression. Leave it out to list files."},` +
			`"path":{"type":"string","description":"The folder or file to search. The default is the project."},` +
			`"glob":{"type":"string","description":"Only files that match, such as *.go, *.{ts,tsx} or src/**/test_*.py. A leading ! leaves them out instead."}` +
			`},"additionalProperties":false}`),
	}
}

func shellSpec() Spec {
	return Spec{
		Name: "shell",
		Description: `Run a bash command, to build, test, or use git and other programs. You get its output and exit code. For files, prefer read, search, edit and write.

- Each call is a new shell in the project folder: cd and variables do not carry over. There is no terminal and no input, so pass the flags that avoid prompts and watch modes.
- Long output is cut to its start and end, and the whole is saved in a file that you can read or search. Do not pipe into head or tail: that hides the exit code.
- Commands normally run in a sandbox. They can write to the project, the session folder, the temporary folder and build caches. They have no network or credentials, and .git is read-only: git status, diff and log work, but add and commit do not.
- For a command that needs more, such as installing packages or committing, set outside, and the user is asked. They are also asked when the sandbox blocks a command. If they refuse, do not look for a way round.
- Whatever a command leaves running is killed when it returns. Start a server or watcher with background, not with &. You get a job number and a log file to read, and later commands can reach it on localhost. The user's browser can reach it only if it runs outside.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"command":{"type":"string","description":"The command line. Required, except with stop."},` +
			`"timeout":{"type":"integer","description":"Seconds before it is killed: 120 by default, at most 1800."},` +
			`"background":{"type":"boolean","description":"Keep it running, with no timeout, and return after its first output."},` +
			`"outside":{"type":"boolean","description":"Ask the user to let it run outside the sandbox."},` +
			`"stop":{"type":"integer","description":"The number of a background job to end."}` +
			`},"additionalProperties":false}`),
	}
}
