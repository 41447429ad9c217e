package client

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
)

// Embedded returns a client of a service in this process, reached through
// memory with no port. open is called once, at the first request, so that
// nothing waits for the store before it has to.
func Embedded(open func() (http.Handler, error)) *Client {
	serve := sync.OnceValues(func() (pipes, error) {
		handler, err := open()
		if err != nil {
			return nil, err
		}
		listener := make(pipes)
		server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)} // stderr is the screen
		go func() { _ = server.Serve(listener) }()                                     // it lasts as long as the process
		return listener, nil
	})
	dial := func(context.Context, string, string) (net.Conn, error) {
		listener, err := serve()
		if err != nil {
			return nil, err
		}
		near, far := net.Pipe()
		listener <- far
		return near, nil
	}
	transport := &http.Transport{DialContext: dial, DisableCompression: true}
	return &Client{base: "http://staple", http: &http.Client{Transport: transport}, embedded: true}
}

// pipes is a net.Listener of in-memory connections.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) { return <-p, nil }
func (pipes) Close() error                { return nil }
func (pipes) Addr() net.Addr              { return &net.UnixAddr{Name: "staple", Net: "memory"} }
