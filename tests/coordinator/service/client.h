#pragma once

#include "common/protocol/keys.h"
#include "common/protocol/sockets.h"
#include "coordinator/store/sql.h"
#include "tests/support/site.h"
#include "tests/support/test.h"
#include "tests/support/toy.h"

namespace tunefarm::test {

inline const Target client_target{
    .backend = Backend::host, .arch = "x86-64", .compute_units = 1, .product = "double", .limits = {64, 65536, 1024}};

// A test double of a worker, on a real socket. It sends whatever it is told to, once.
class ClientDouble {
 public:
  ClientDouble(const std::string& endpoint, const std::optional<WorkerKey>& key, std::string token = "token")
      : token_{std::move(token)} {
    dealer_.set(zmq::sockopt::linger, 0);
    if (key) {
      set_key(dealer_, ZMQ_CURVE_SERVERKEY, key->coordinator);
      set_key(dealer_, ZMQ_CURVE_PUBLICKEY, key->own.public_key);
      set_key(dealer_, ZMQ_CURVE_SECRETKEY, key->own.secret_key);
    }
    dealer_.connect(endpoint);
  }

  static message::Hello hello() { return {"double", "here", {"cc", "rt"}, {{client_target, "0"}}}; }

  // Its last config does not compile.
  static message::Report report_of(const message::Job& job) {
    const message::Shard& shard = job.shards.front();
    return {.lease = job.lease,
            .trials = {{shard.search, shard.configs.back(), Rejection{Fault::compile_failed, "error"}}}};
  }

  void send_text(std::string_view text, int flags = 0) { send_frame(dealer_, text, flags); }
  void send(message::Request::Body body) { send_text(message::encode({++serial_, token_, std::move(body)})); }
  void repeat(message::Request::Body body) { send_text(message::encode({serial_, token_, std::move(body)})); }

  std::optional<message::Reply::Body> receive(std::chrono::milliseconds patience = std::chrono::minutes{1}) {
    dealer_.set(zmq::sockopt::rcvtimeo, static_cast<int>(patience.count()));
    zmq::message_t frame;
    if (!dealer_.recv(frame)) return std::nullopt;
    return message::decode_reply(frame.to_string_view()).body;
  }

  // Throws for another kind of reply.
  template <class Expected>
  Expected ask(message::Request::Body body) {
    send(std::move(body));
    return std::get<Expected>(receive().value());
  }

  message::Job take_job() {
    ask<message::Welcome>(hello());
    message::Reply::Body reply;
    wait_until("there is a job", [&] {
      send(message::Claim{.target = client_target});
      reply = receive().value();
      return std::holds_alternative<message::Job>(reply);
    });
    return std::get<message::Job>(reply);
  }

 private:
  std::string token_;
  std::uint64_t serial_ = 0;
  zmq::context_t context_;
  zmq::socket_t dealer_{context_, zmq::socket_type::dealer};
};

// A site with a coordinator on TCP, and a campaign.
struct LinkedSite : Site {
  explicit LinkedSite(const Arguments& more = {}, Store store = Store::shared)
      : Site{store}, coordinator{start_coordinator(endpoint, more)} {
    REQUIRE(run({"submit", Toy{}.write(folder())}).status == 0);
  }

  [[nodiscard]] WorkerKey key() const { return read_key_file(key_file()); }

  WorkerKey create_key(const std::string& name) {
    REQUIRE(run({"keys", "create", name, "--out", folder() / name}).status == 0);
    return read_key_file(folder() / name);
  }

  [[nodiscard]] Arguments worker(Arguments more = {}) const {
    more.insert(more.begin(), {"worker", "--connect", endpoint, "--backend", "host"});
    return more;
  }

  // The first value of the last statement's first row.
  [[nodiscard]] std::string query(std::string_view statement, std::string_view before = "SELECT") const {
    sql::Connection connection{store_url()};
    sql::Transaction tx{connection};
    tx.script(before);
    std::string value = tx.one<std::string>(statement);
    tx.commit();
    return value;
  }

  // PostgreSQL then refuses trials with the error of a full disk.
  void fill_disk() const {
    std::ignore = query("SELECT 1", R"(
      CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN RAISE disk_full USING MESSAGE = ''No space left on device''; END';
      CREATE TRIGGER no_room BEFORE INSERT ON trial FOR EACH ROW EXECUTE FUNCTION no_room())");
  }
  void make_room() const { std::ignore = query("SELECT 1", "DROP TRIGGER no_room ON trial"); }

  void wait_for_record() {
    wait_until("there is a record", [&] { return !table({"best"}).empty(); });
  }

  std::string endpoint;
  Running coordinator;
};

inline void wait_for_line(const Running& process, std::string_view part) {
  wait_until(part, [&] { return contains(process.err(), part); });
}

}  // namespace tunefarm::test
