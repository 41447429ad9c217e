// Package sandbox confines commands.
package sandbox

// Available returns nil, or why there is no sandbox and how to mend that.
func Available() error {
	_, err := Program("bwrap", "")
	return err
}
