package web

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"office/internal/desk"
)

const policy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// guard turns away what a page on another site could have a browser send. It reads no
// forwarded header: neither a proxy nor loopback says who is asking.
func (s *server) guard(pages http.Handler) http.Handler {
	protected := http.NewCrossOriginProtection().Handler(pages)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if !s.knownHost(r.Host) {
			http.Error(w, "The office does not answer to this host name. To reach it through a proxy or Tailscale, "+
				"put its address in office.yaml, as in\n\nweb: {url: \"https://office.example.com\"}", http.StatusForbidden)
			return
		}
		protected.ServeHTTP(w, r)
	})
}

// knownHost defeats DNS rebinding, which needs a name that the attacker controls. An
// IP address is not one.
func (s *server) knownHost(host string) bool {
	name, cfg := hostname(host), s.desk.Config()
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return true
	}
	return name != "" && (name == hostname(cfg.Listen) || name == hostname(s.proxy().Host))
}

func hostname(hostPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), "."))
}

// proxy is web.url, in parts.
func (s *server) proxy() url.URL {
	scheme, host, _ := strings.Cut(s.desk.Config().WebURL, "://")
	return url.URL{Scheme: scheme, Host: host}
}

// owners lets only the owner through. Everyone else gets the sign-in page.
func (s *server) owners(serve func(*request)) http.HandlerFunc {
	return func(w http.ResponseWriter, plain *http.Request) {
		r := newRequest(w, plain)
		switch owner, err := s.isOwner(r); {
		case err != nil:
			http.Error(w, "The office's database does not answer.", http.StatusServiceUnavailable)
		case owner:
			serve(r)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			s.render(r, http.StatusUnauthorized, frame{view: signInView("")})
		}
	}
}

func (s *server) isOwner(r *request) (bool, error) {
	if s.desk.Config().Token.BorneBy(r.Header.Get("Authorization")) {
		return true, nil
	}
	if session := r.cookie(sessionCookie); session != "" {
		return s.desk.SignedIn(r.ctx, session)
	}
	return false, nil
}

func signInView(code string) view {
	return view{template: "signin", Title: "Sign in", Bare: true, Data: code}
}

// signInPage only offers a button, because a chat app opens a link to preview it.
func (s *server) signInPage(w http.ResponseWriter, r *http.Request) {
	s.render(newRequest(w, r), http.StatusOK, frame{view: signInView(r.URL.Query().Get("code"))})
}

func (s *server) signIn(w http.ResponseWriter, plain *http.Request) {
	r := newRequest(w, plain)
	r.Body = http.MaxBytesReader(w, r.Body, 1<<10)
	session, err := s.desk.SignIn(r.ctx, r.PostFormValue("code"))
	if err != nil {
		refused := frame{view: signInView(""), Problem: "The office's database does not answer."}
		if desk.HTTPStatus(err) < http.StatusInternalServerError {
			refused.Problem = sentence(err.Error())
		}
		s.render(r, http.StatusUnauthorized, refused)
		return
	}
	s.setCookie(r, sessionCookie, session, desk.SessionLife)
	home := "/"
	if s.desk.Untouched() {
		home = "/welcome"
	}
	http.Redirect(w, plain, home, http.StatusSeeOther)
}

func (s *server) signOut(r *request) (next, error) {
	s.setCookie(r, sessionCookie, "", -time.Second)
	return next{url: "/signin"}, s.desk.SignOut(r.ctx, r.cookie(sessionCookie))
}

const sessionCookie, noteCookie = "office_session", "office_note"

// cookieName holds the port, as a browser shares one host's cookies between its ports
// and the tour may run beside the real office.
func (r *request) cookieName(kind string) string {
	if _, port, err := net.SplitHostPort(r.Host); err == nil {
		return kind + "_" + port
	}
	return kind
}

func (r *request) cookie(kind string) string {
	cookie, err := r.Cookie(r.cookieName(kind))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // what we did not write counts as nothing
	return value
}

func (s *server) setCookie(r *request, kind, value string, life time.Duration) {
	proxy := s.proxy()
	// A proxy may rewrite Host, and then the form's origin shows where the browser is.
	proxied := hostname(r.Host) == hostname(proxy.Host) || r.Header.Get("Origin") == proxy.String()
	http.SetCookie(r.w, &http.Cookie{
		Name: r.cookieName(kind), Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: proxied && proxy.Scheme == "https",
	})
}

// leaveNote has the next page say what an action did.
func (s *server) leaveNote(r *request, note string) {
	if note != "" {
		s.setCookie(r, noteCookie, note, time.Minute)
	}
}

// takeNote returns that note once, and never to the script's refreshes.
func (s *server) takeNote(r *request) string {
	note := r.cookie(noteCookie)
	if note == "" || r.Header.Get("Office-Refresh") != "" {
		return ""
	}
	s.setCookie(r, noteCookie, "", -time.Second)
	return note
}
