package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// A server is nodes of `staple serve` with a home, and on Postgres a schema, of their own.
type server struct {
	setup
	token, home, schema string
	urls                []string
	nodes               []*exec.Cmd
}

func startServer(ctx context.Context, binary string, kind setup, modelURL string) (s *server, err error) {
	s = &server{setup: kind, schema: "load_" + strings.ToLower(rand.Text())}
	if s.home, err = os.MkdirTemp("", "staple-load"); err != nil {
		return nil, err
	}
	if err := s.start(ctx, binary, modelURL); err != nil {
		return nil, errors.Join(err, s.stop(&result{}))
	}
	return s, nil
}

func (s *server) start(ctx context.Context, binary, modelURL string) error {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "STAPLE_HOME=" + s.home, "STAPLE_COMPAT_URL=" + modelURL, "STAPLE_MODEL=compat/load"}
	if s.postgres != "" {
		db, err := url.Parse(s.postgres)
		if err = errors.Join(err, s.execute("CREATE SCHEMA "+s.schema)); err != nil {
			return err
		}
		db.RawQuery = strings.TrimPrefix(db.RawQuery+"&search_path="+s.schema, "&")
		env = append(env, "STAPLE_DB="+db.String())
	}
	create := exec.CommandContext(ctx, binary, "token", "create", "load")
	create.Env = env
	token, err := create.Output()
	if err != nil {
		return fmt.Errorf("create a token: %w", err)
	}
	s.token = strings.TrimSpace(string(token))
	for i := 0; i < s.count && err == nil; i++ {
		err = s.addNode(ctx, binary, env)
	}
	return err
}

func (s *server) addNode(ctx context.Context, binary string, env []string) error {
	log, err := os.CreateTemp(s.home, "log")
	if err != nil {
		return err
	}
	defer log.Close()
	// One account stands in for a team, so its limits are high; they are still checked.
	cmd := exec.Command(binary, "serve", "--listen", "127.0.0.1:0", "--max-rate", "100000", "--max-turns", "100000")
	cmd.Env, cmd.Stderr = env, log
	if err := cmd.Start(); err != nil {
		return err
	}
	for s.nodes = append(s.nodes, cmd); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if address := find(log.Name(), `url=(\S+)`); address != "" {
			s.urls = append(s.urls, address)
			return nil
		}
	}
	return fmt.Errorf("the node did not start: %s", find(log.Name(), `(.+)`))
}

// stop notes what the nodes have used, and removes them. Only Linux tells their peak memory.
func (s *server) stop(r *result) error {
	for _, cmd := range s.nodes {
		kib, _ := strconv.ParseInt(find(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid), `VmHWM:\s*(\d+)`), 10, 64)
		_, _ = cmd.Process.Kill(), cmd.Wait() // it reports the kill
		r.peakBytes, r.cpu = max(r.peakBytes, kib<<10), r.cpu+cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	}
	return errors.Join(s.execute("DROP SCHEMA IF EXISTS "+s.schema+" CASCADE"), os.RemoveAll(s.home))
}

func (s *server) execute(statement string) error {
	if s.postgres == "" {
		return nil
	}
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// find returns the pattern's group in a file, or "".
func find(path, pattern string) string {
	text, _ := os.ReadFile(path)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
