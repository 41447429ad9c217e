package harness

import "time"

// Hurry shortens the waits between retries.
func (h *Harness) Hurry() { h.backoff = time.Millisecond }
