package main

import (
	"context"
	"net"
	"net/url"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// delay points a kubeconfig at a relay on loopback that adds to each round trip, as a network would.
func delay(ctx context.Context, kubeconfig string, roundTrip time.Duration) error {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return err
	}
	for _, entry := range config.Clusters {
		server, err := url.Parse(entry.Server)
		if err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		entry.Server = "https://" + listener.Addr().String()
		go relay(ctx, listener, server.Host, roundTrip/2)
	}
	return clientcmd.WriteToFile(*config, kubeconfig)
}

func relay(ctx context.Context, listener net.Listener, address string, oneWay time.Duration) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			_ = near.Close() // That tells the client.
			continue
		}
		go forward(near, far, oneWay)
		go forward(far, near, oneWay)
	}
}

// forward goes on reading while earlier bytes wait, so it adds latency without limiting the rate.
func forward(from, to net.Conn, oneWay time.Duration) {
	type packet struct {
		bytes []byte
		due   time.Time
	}
	inFlight := make(chan packet, 1024)
	go func() {
		defer close(inFlight)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			inFlight <- packet{slices.Clone(buffer[:n]), time.Now().Add(oneWay)}
		}
	}()
	defer to.Close()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.bytes) // A broken connection also ends the other direction, which closes this one.
	}
}
