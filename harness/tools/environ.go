package tools

import (
	"net/url"
	"os"
	"slices"
	"strings"
)

// Environ is os.Environ without keys and tokens: the variables named in
// secrets, Staple's own, those whose names say that they hold a secret, and
// URLs that carry a password.
func Environ(secrets []string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return slices.Contains(secrets, name) || secretName(strings.ToUpper(name)) || hasPassword(value)
	})
}

func secretName(name string) bool {
	if strings.HasPrefix(name, "STAPLE_") {
		return true
	}
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") { // a setting's name; git fails if one is missing
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		if slices.Contains([]string{"KEY", "KEYS", "PASS", "PAT", "HEADERS", "JWT"}, word) || word == "AUTH" && name != "SSH_AUTH_SOCK" {
			return true
		}
		for _, ending := range []string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIAL", "CREDENTIALS"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

func hasPassword(value string) bool {
	address, err := url.Parse(value)
	if err != nil {
		return false
	}
	_, has := address.User.Password()
	return has
}
