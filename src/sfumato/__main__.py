from sfumato.command import run

if __name__ == "__main__":
    run()
