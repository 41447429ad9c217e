package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// homeCredentials lists where, in the home folder, programs keep secrets.
const homeCredentials = `.ssh .gnupg .aws .azure .kube .docker .oci .terraform.d .password-store .pki
.netrc .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .vault-token .s3cfg .boto .env .Xauthority
.cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
.cache/huggingface/token .cache/huggingface/stored_tokens .local/share/keyrings .local/share/kwalletd
.bash_history .zsh_history .local/share/fish/fish_history .bashrc .bash_profile .profile .zshrc .zprofile .zshenv
.claude .claude.json .codex .gemini .mozilla Library/Keychains Library/Cookies`

// configCredentials lists the same for the configuration folder.
const configCredentials = `gcloud gh glab-cli hub git/credentials op doctl rclone sops containers/auth.json
github-copilot fish google-chrome chromium BraveSoftware microsoft-edge Google/Chrome Firefox`

// Credentials lists the usual places of keys and passwords that exist here.
// Shell start-up files are among them, since that is where keys get exported.
func (b *Box) Credentials() []string {
	paths := []string{"/etc/shadow", "/etc/shadow-", "/etc/ssl/private"}
	hostKeys, _ := filepath.Glob("/etc/ssh/*_key")
	paths = append(paths, hostKeys...)
	add := func(dir, names string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	add(b.home, homeCredentials)
	add(filepath.Join(b.home, ".config"), configCredentials)
	if config, err := os.UserConfigDir(); err == nil {
		add(config, configCredentials)
	}
	var found []string
	for _, path := range paths {
		path, err := filepath.EvalSymlinks(path)
		if err == nil && filepath.IsAbs(path) && path != b.Project && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}

// A cache is a folder that builds write to, and the variable that moves it.
type cache struct{ variable, dir string }

// caches names each folder singly. Their parents also hold programs that run
// later with no sandbox: ~/go/bin, ~/.cargo/bin, ~/.npm/_npx, ~/.cache/pre-commit.
func (b *Box) caches() []cache {
	user, _ := os.UserCacheDir()
	caches := []cache{
		{"GOCACHE", filepath.Join(user, "go-build")},
		{"GOLANGCI_LINT_CACHE", filepath.Join(user, "golangci-lint")},
		{"STATICCHECK_CACHE", filepath.Join(user, "staticcheck")},
		{"PIP_CACHE_DIR", filepath.Join(user, "pip")},
		{"YARN_CACHE_FOLDER", filepath.Join(user, "yarn")},
		{"CCACHE_DIR", filepath.Join(user, "ccache")},
		{"ZIG_GLOBAL_CACHE_DIR", filepath.Join(user, "zig")},
		{"npm_config_logs_dir", filepath.Join(b.home, ".npm", "_logs")},
		{"UV_CACHE_DIR", ""}, // the shared one is hard-linked into installed programs
		{"", filepath.Join(b.home, ".npm", "_cacache")},
		{"", filepath.Join(b.home, ".cargo", "registry", "index")},
		{"", filepath.Join(b.home, ".gradle", "caches")},
	}
	for i, c := range caches {
		if c.dir != "" {
			caches[i].dir = Real(cmp.Or(os.Getenv(c.variable), c.dir))
		}
	}
	return caches
}

// shareable reports whether a cache exists and holds nothing but a cache.
func (b *Box) shareable(dir string) bool {
	holds := func(path string) bool { return Within(dir, Real(path)) }
	return !b.Confined && filepath.IsAbs(dir) && exists(dir) && !b.Hides(dir) && !Within(b.Project, dir) &&
		!slices.ContainsFunc(append(searchPath(), b.home, b.Project), holds)
}

// system lists what a confined command sees of the machine.
func system() []string {
	return strings.Fields("/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix/store")
}

// hostTemp lists the machine's own temporary folders that commands may write
// to. Only macOS has any, as it cannot give a command a /tmp of its own.
func hostTemp() []string {
	if runtime.GOOS != "darwin" {
		return nil
	}
	dirs := []string{"/private/tmp"}
	if temp := Real(os.TempDir()); Within("/private/var/folders", temp) {
		dirs = append(dirs, temp, filepath.Join(filepath.Dir(temp), "C")) // the compilers' caches
	}
	return dirs
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
