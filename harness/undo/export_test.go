package undo

// WatchAlways makes l treat a small project as it does a large one.
func (l *Log) WatchAlways() { l.tree.watchFrom = 0 }
