package sandbox

import (
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// maxAnswers fit into the 512 bytes that any resolver accepts.
const maxAnswers = 12

// serveNames starts the trial's DNS, which knows the cluster's names and asks nobody else.
func (s *Sandbox) serveNames() (err error) {
	var conn net.PacketConn
	if s.Kind == Namespaces {
		conn, err = socket(s.holder, listenUDP, onLoopback(dnsPort), net.FilePacketConn)
	} else {
		conn, err = net.ListenPacket("udp", onLoopback(0).String())
	}
	if err != nil {
		return err
	}
	s.closers = append(s.closers, conn)
	s.network.mu.Lock()
	defer s.network.mu.Unlock()
	s.network.names = plain(conn.LocalAddr().(*net.UDPAddr).AddrPort())
	s.tasks.Go(func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			if reply, err := answer(packet[:size], s.Resolve); err == nil {
				_, _ = conn.WriteTo(reply, from) // The resolver asks again.
			}
		}
	})
	return nil
}

func answer(query []byte, resolve func(string) []netip.Addr) ([]byte, error) {
	var m dnsmessage.Message
	if err := m.Unpack(query); err != nil {
		return nil, err
	}
	m.Response, m.Authoritative, m.RecursionAvailable, m.Additionals, m.RCode = true, true, true, nil, dnsmessage.RCodeNameError
	for _, q := range m.Questions {
		addresses := resolve(strings.ToLower(strings.TrimSuffix(q.Name.String(), ".")))
		for _, address := range addresses[:min(len(addresses), maxAnswers)] {
			if m.RCode = dnsmessage.RCodeSuccess; q.Type == dnsmessage.TypeA && address.Is4() {
				m.Answers = append(m.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: address.As4()},
				})
			}
		}
	}
	return m.Pack()
}
