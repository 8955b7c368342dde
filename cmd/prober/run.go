package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/peerwatch/peerwatch/internal/apiconfig"
	"github.com/peerwatch/peerwatch/internal/backend"
	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/prober"
	"github.com/peerwatch/peerwatch/internal/prober/cluster"
	"github.com/peerwatch/peerwatch/internal/prober/discovery"
	"github.com/peerwatch/peerwatch/internal/prober/standalone"
)

func start(o *options, logs io.Writer) int {
	staySmall()
	if o.logFile != "" {
		file, err := os.OpenFile(o.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			fmt.Fprintln(logs, "--log-file:", err)
			return 2
		}
		defer file.Close()
		logs = file
	}
	log := slog.New(slog.NewJSONHandler(logs, nil))
	klog.SetSlogLogger(log)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, o, log); err != nil {
		log.Error("Stopping", "error", err)
		return 1
	}
	return 0
}

// staySmall trades throughput, which one loop cannot use, for memory on every
// node. By default the heap grows to 4 MiB, and each core adds threads and caches.
func staySmall() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

func run(ctx context.Context, o *options, log *slog.Logger) error {
	store, find, err := o.openStore(log)
	if err != nil {
		return err
	}
	socket, err := prober.Listen(o.Listen, prober.Addressing{Set: o.Advertise, Find: find})
	if err != nil {
		return fmt.Errorf("%s: %w", o.setting("listen", "listen"), err)
	}
	defer socket.Close()
	listener, err := net.Listen("tcp", o.HTTPAddress)
	if err != nil {
		return fmt.Errorf("%s: %w", o.setting("http-address", "httpAddress"), err)
	}
	p := prober.New(o.detector, socket, store, o.MDNS, log)
	if o.tcpCheck {
		p.EnableTCPCheck(prober.TCPCheck{NodeName: membership.Name(o.nodeName), Port: listener.Addr().(*net.TCPAddr).AddrPort().Port()})
	}
	if store, inCluster := store.(*cluster.Store); inCluster {
		startSelfChecks(ctx, o, store, p)
	}
	go serve(listener, p.Handler(listener.Addr()), log)
	go backend.Run(ctx, o.Backend, o.BackendAddress, log, p.SetBackend)
	return p.Run(ctx)
}

// openStore also returns how to find the address to announce, if none is set.
func (o *options) openStore(log *slog.Logger) (prober.Store, func() (netip.Addr, error), error) {
	if o.file != nil {
		store, err := standalone.Open(o.file, log)
		return store, o.file.Address, err
	}
	config, err := apiconfig.Load(o.kubeconfig, "prober")
	if err != nil {
		return nil, nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, nil, err
	}
	store, err := cluster.New(config, o.nodeName, log)
	return store, func() (netip.Addr, error) { return discovery.RouteTo(server.Hostname()) }, err
}

func serve(listener net.Listener, handler http.Handler, log *slog.Logger) {
	log.Info("Serving", "address", listener.Addr().String())
	server := &http.Server{Handler: handler, ReadTimeout: 5 * time.Second, WriteTimeout: 10 * time.Second, MaxHeaderBytes: 8 << 10}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		log.Error("No longer serving", "error", err)
	}
}
