// Package ports chooses loopback ports for a program that has yet to start.
package ports

import "net"

// Reserve leaves a port in TIME_WAIT. For a minute the kernel hands it to nobody, so that it is still free when
// the program asks for it. A server may do that if it sets SO_REUSEADDR, as Go's do.
func Reserve() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	address := listener.Addr().(*net.TCPAddr)
	client, err := net.DialTCP("tcp", nil, address)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return 0, err
	}
	return address.Port, server.Close()
}
